#pragma once

#include "core/ir/model_builder.h"
#include "core/readers/onnx/fields.h"
#include "core/readers/proto_reader.h"

namespace oplens::onnx {

// One item of a list of text properties.
struct Entry {
  explicit Entry(ProtoReader message) {
    while (message.Next()) {
      if (message.field() == entry_field::kKey) key = message.String();
      if (message.field() == entry_field::kValue) value = message.String();
    }
  }

  string_view key;
  string_view value;
};

// The standard domain has two spellings.
inline string_view NormalDomain(string_view domain) { return domain == "ai.onnx" ? string_view() : domain; }

}  // namespace oplens::onnx
