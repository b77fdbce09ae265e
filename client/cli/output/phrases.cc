#include "client/cli/output/phrases.h"

#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>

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
  for (; size >= 999.95; size /= 1000) ++prefix;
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

string_view EvidenceText(v1::Evidence evidence) {
  switch (evidence) {
    case v1::EVIDENCE_RECORDED:
      return "recorded";
    case v1::EVIDENCE_NAME:
      return "inferred from names";
    default:
      return "inferred";
  }
}

std::string PlaceText(const v1::Origin& origin) {
  std::string text = absl::StrContains(origin.name(), origin.module()) ? "" : origin.module();
  if (!origin.module_class().empty()) absl::StrAppend(&text, text.empty() ? "(" : " (", origin.module_class(), ")");
  if (!origin.file().empty()) absl::StrAppend(&text, text.empty() ? "" : ", ", origin.file(), ":", origin.line());
  return text;
}

std::string OriginsText(const google::protobuf::RepeatedPtrField<v1::Origin>& origins) {
  constexpr int kMostNamed = 3;
  if (origins.empty()) return "an unknown source";
  std::string text;
  std::vector<string_view> evidence;
  for (int i = 0; i < std::min(origins.size(), kMostNamed); ++i) {
    const std::string place = i == 0 ? PlaceText(origins[i]) : "";
    absl::StrAppend(&text, i ? ", " : "", origins[i].name(), place.empty() ? "" : " in ", place);
    const string_view why = EvidenceText(origins[i].evidence());
    if (std::ranges::find(evidence, why) == evidence.end()) evidence.push_back(why);
  }
  if (origins.size() > kMostNamed) absl::StrAppend(&text, " and ", origins.size() - kMostNamed, " more");
  return absl::StrCat(text, " (", absl::StrJoin(evidence, ", "), ")");
}

}  // namespace oplens::cli
