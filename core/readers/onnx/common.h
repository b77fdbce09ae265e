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

// Reports the first example of each kind of trouble, since a damaged file may have millions.
inline void WarnOnce(ModelBuilder& builder, string_view trouble, string_view example) {
  constexpr size_t kLongestQuote = 200;
  std::vector<std::string>& warnings = builder.metadata().warnings;
  if (std::ranges::none_of(warnings, [&](string_view warning) { return absl::StartsWith(warning, trouble); })) {
    warnings.push_back(absl::StrCat(trouble, ", such as \"", example.substr(0, kLongestQuote), "\""));
  }
}

}  // namespace oplens::onnx
