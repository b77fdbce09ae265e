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

namespace {

string_view AfterLast(string_view text, string_view marks) { return text.substr(text.find_last_of(marks) + 1); }

// Whether it is a layer, and no one op in it.
bool IsLayer(const v1::Origin& origin) {
  return !origin.has_node() && origin.evidence() != v1::EVIDENCE_RECORDED && !origin.module_class().empty() &&
         origin.name() == (origin.module().empty() ? origin.module_class() : origin.module());
}

// "blocks.0.gate (Gate)", or "Net" for the root module. Empty if the origin's name starts with all of that.
std::string LayerText(const v1::Origin& origin) {
  const string_view type = AfterLast(origin.module_class(), ".");
  if (origin.module().empty()) return std::string(type);
  if (!type.empty()) return absl::StrCat(origin.module(), " (", type, ")");
  const bool is_in_name = origin.name() == origin.module() || absl::StartsWith(origin.name(), origin.module() + "/");
  return is_in_name ? "" : origin.module();
}

}  // namespace

std::string NameText(const v1::Origin& origin) { return IsLayer(origin) ? LayerText(origin) : origin.name(); }

std::string PlaceText(const v1::Origin& origin, FileNames names) {
  std::string text = IsLayer(origin) ? "" : LayerText(origin);
  const string_view file = names == FileNames::kWithFolders ? origin.file() : AfterLast(origin.file(), "/\\");
  if (!file.empty()) absl::StrAppend(&text, text.empty() ? "" : ", ", file, ":", origin.line());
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
    const std::string place = i == 0 ? PlaceText(origins[i], FileNames::kAlone) : "";
    const string_view link = IsLayer(origins[i]) ? ", " : " in ";
    absl::StrAppend(&text, i ? ", " : "", NameText(origins[i]), place.empty() ? "" : link, place);
    const string_view why = EvidenceText(origins[i].evidence());
    if (std::ranges::find(evidence, why) == evidence.end()) evidence.push_back(why);
  }
  if (origins.size() > kMostNamed) absl::StrAppend(&text, " and ", origins.size() - kMostNamed, " more");
  return absl::StrCat(text, " (", absl::StrJoin(evidence, ", "), ")");
}

}  // namespace oplens::cli
