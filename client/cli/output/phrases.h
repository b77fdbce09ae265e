#pragma once

#include <absl/strings/str_cat.h>

#include <string>

#include "core/base/text.h"
#include "oplens/v1/value.pb.h"

// The wording that several commands share.
namespace oplens::cli {

// "1,234".
std::string Number(int64_t number);
// "1 node", "1,234 nodes".
std::string Count(int64_t count, string_view noun);
// "812 B", "3.4 MB".
std::string Bytes(int64_t bytes);

// "0:17", for any message that identifies a node.
template <typename Node>
std::string Address(const Node& node) {
  return absl::StrCat(node.graph(), ":", node.index());
}

// "1.2 kB", "sparse, 1.2 kB (4.8 kB dense)".
std::string StorageText(const v1::Storage& storage);
// What there is to say of a value beyond its name and type: its storage and quantization.
std::string ValueNotes(const v1::Value& value);

}  // namespace oplens::cli
