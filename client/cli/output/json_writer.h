#pragma once

#include <google/protobuf/message.h>

#include <memory>

#include "client/cli/output/terminal.h"

// Protobuf JSON with default values included. Protobuf's own printer can neither join pages nor keep up with a large
// model, so this one works straight from the wire format; a test holds the two to the same result.
namespace oplens::cli {

void WriteJson(Terminal& out, const google::protobuf::Message& message);

// Writes the pages of a list as one reply. The list that is the message's first field is streamed, an item to a line;
// the other fields are merged and written at the end.
class PagedJsonWriter {
 public:
  explicit PagedJsonWriter(Terminal& out) : out_(out) {}

  void Add(const google::protobuf::Message& page);
  void Finish();

 private:
  Terminal& out_;
  std::string wire_;
  std::unique_ptr<google::protobuf::Message> rest_;
  bool has_items_ = false;
};

}  // namespace oplens::cli
