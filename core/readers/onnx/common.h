#pragma once

#include <absl/strings/match.h>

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

// Exporters and editing scripts write these for every unknown size, so two of them are not one name.
inline bool MeansAnySize(string_view name) {
  return std::ranges::any_of(std::array{"", "?", "*", "-1", "none", "null", "unk", "unknown", "dynamic"},
                             [&](const char* word) { return absl::EqualsIgnoreCase(name, word); });
}

}  // namespace oplens::onnx
