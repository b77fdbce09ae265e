#include "client/cli/output/phrases.h"

#include <absl/strings/str_format.h>

namespace oplens::cli {

std::string Number(int64_t number) {
  std::string text = absl::StrCat(number);
  for (int at = static_cast<int>(text.size()) - 3; at > (number < 0); at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string Count(int64_t count, string_view noun) {
  return absl::StrCat(Number(count), " ", noun, count == 1 ? "" : "s");
}

std::string Bytes(int64_t bytes) {
  if (bytes < 1000) return absl::StrCat(bytes, " B");
  const char* prefix = "kMGTPE";
  double size = static_cast<double>(bytes) / 1000;
  while (size >= 999.95) {
    size /= 1000;
    ++prefix;
  }
  return absl::StrFormat("%.1f %cB", size, *prefix);
}

std::string StorageText(const v1::Storage& storage) {
  std::string text = absl::StrCat(storage.sparse() ? "sparse, " : "", Bytes(storage.stored_bytes()));
  if (storage.has_dense_bytes() && Bytes(storage.dense_bytes()) != Bytes(storage.stored_bytes())) {
    absl::StrAppend(&text, " (", Bytes(storage.dense_bytes()), " dense)");
  }
  if (!storage.external_file().empty()) absl::StrAppend(&text, " in ", storage.external_file());
  return text;
}

std::string ValueNotes(const v1::Value& value) {
  const std::string storage = value.has_constant() ? "constant, " + StorageText(value.constant()) : "";
  return absl::StrCat(storage, value.has_constant() && value.has_quantization() ? "; " : "",
                      value.quantization().text());
}

}  // namespace oplens::cli
