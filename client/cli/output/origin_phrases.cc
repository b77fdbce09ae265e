#include "client/cli/output/origin_phrases.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>

namespace oplens::cli {

string_view EvidenceText(v1::Evidence evidence) {
  switch (evidence) {
    case v1::EVIDENCE_RECORDED:
      return "recorded";
    case v1::EVIDENCE_NAME:
      return "inferred from names";
    case v1::EVIDENCE_WEIGHTS:
      return "inferred from weights";
    case v1::EVIDENCE_STRUCTURE:
      return "inferred from structure";
    default:
      return "inferred";
  }
}

std::string PlaceText(const v1::Origin& origin) {
  std::string text = absl::StrContains(origin.name(), origin.module()) ? "" : origin.module();
  if (!origin.module_class().empty()) absl::StrAppend(&text, text.empty() ? "(" : " (", origin.module_class(), ")");
  if (!origin.file().empty()) absl::StrAppend(&text, text.empty() ? "" : ", ", origin.file(), ":", origin.line());
  if (!origin.recorded().empty())
    absl::StrAppend(&text, text.empty() ? "" : ", ", "from ", absl::StrJoin(origin.recorded(), ", "));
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
