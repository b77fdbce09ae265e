#pragma once

#include <google/protobuf/message.h>

#include <protozero/pbf_reader.hpp>
#include <span>
#include <vector>

#include "core/base/status.h"
#include "core/base/text.h"

// Protobuf JSON with default values included. Protobuf's own printer can neither join pages nor keep up with a large
// model, so this one works straight from the wire format; a test holds the two to the same result.
namespace oplens::wire_json {

// What is the same for every message of a type, worked out once.
struct MessageFormat {
  struct Field {
    const google::protobuf::FieldDescriptor* descriptor;
    google::protobuf::FieldDescriptor::Type type;
    uint32_t number;
    bool repeated;
    std::string key;         // `"name":`
    std::string when_unset;  // `"name":0,`; empty for a field that is then left out.
    const MessageFormat* message;
  };

  static const MessageFormat& Of(const google::protobuf::Descriptor& descriptor);
  // Null if there is none.
  const Field* Find(uint32_t number) const;

  std::vector<Field> fields;  // By number, the order in which they are serialised.
};

// `wire` is a serialised message of this type.
absl::Status Append(std::string& out, const google::protobuf::Descriptor& type, string_view wire);
// Takes either spelling of a field's name, and refuses one that the message does not have.
absl::Status Parse(string_view json, google::protobuf::Message& message);

// For a writer that joins pages. They throw protozero::exception.

// Appends the values in the current field, each followed by a comma.
void AppendValues(std::string& out, const MessageFormat::Field& field, protozero::pbf_reader& wire);
void AppendMembers(std::string& out, std::span<const MessageFormat::Field> fields, protozero::pbf_reader wire);
// Every member is followed by a comma; the last one's becomes the closing bracket.
void Close(std::string& out, char bracket);

}  // namespace oplens::wire_json
