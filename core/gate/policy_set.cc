#include "core/gate/policy_set.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fnmatch.h>

#include "core/base/json_document.h"
#include "core/base/json_fields.h"

namespace oplens {

using nlohmann::json;

struct PolicySet::Override {
  bool Matches(string_view path) const {
    return std::ranges::any_of(paths, [&](string_view pattern) { return MatchesPath(pattern, path); });
  }

  std::vector<std::string> paths;
  std::optional<bool> skip;
  json changes;  // Without the exceptions.
  std::vector<Policy::Exception> exceptions;
};

namespace {

// Checks every key, and takes the exceptions out.
std::vector<Policy::Exception> TakeExceptions(json& keys, string_view label) {
  json given = keys;
  for (auto& [key, value] : given.items()) {
    // An override removes a key with null. Its spelling must be checked all the same.
    if (value.is_null() && !label.empty()) ExpectKeys(json{{key, nullptr}}, Policy::Keys());
  }
  for (auto member = given.begin(); !label.empty() && member != given.end();) {
    member = member->is_null() ? given.erase(member) : std::next(member);
  }
  std::vector<Policy::Exception> exceptions = Policy::FromJson(given).exceptions;
  for (size_t i = 0; i < exceptions.size(); ++i) exceptions[i].label = absl::StrCat(label, "exception ", i + 1);
  keys.erase("exceptions");
  return exceptions;
}

}  // namespace

absl::StatusOr<PolicySet> PolicySet::Parse(string_view text, string_view file) {
  PolicySet set;
  OPLENS_RETURN_IF_ERROR(About(file, CatchStatus([&] {
                                 json document = ParseJsonDocument(text);
                                 if (!document.is_object()) ExpectKeys(document, Policy::Keys());
                                 for (json entry : ArrayAt(document, "overrides")) {
                                   const std::string label = absl::StrCat("override ", set.overrides_.size() + 1);
                                   Within(label, [&] {
                                     if (!entry.is_object()) ExpectKeys(entry, Policy::Keys());
                                     Override parsed{TextsAt(entry, "paths"), FlagAt(entry, "skip")};
                                     if (parsed.paths.empty() || std::ranges::count(parsed.paths, "") > 0)
                                       ThrowMalformed("it needs \"paths\"");
                                     entry.erase("paths");
                                     entry.erase("skip");
                                     if (entry.contains("overrides"))
                                       ThrowMalformed("it cannot have \"overrides\" of its own");
                                     parsed.exceptions = TakeExceptions(entry, label + ", ");
                                     parsed.changes = std::move(entry);
                                     set.overrides_.push_back(std::make_shared<const Override>(std::move(parsed)));
                                   });
                                 }
                                 document.erase("overrides");
                                 set.exceptions_ = TakeExceptions(document, "");
                                 set.base_ = std::make_shared<const json>(std::move(document));
                                 return absl::OkStatus();
                               })));
  return set;
}

bool PolicySet::Skips(string_view path) const {
  bool skips = false;
  for (const auto& entry : overrides_) {
    if (entry->skip && entry->Matches(path)) skips = *entry->skip;
  }
  return skips;
}

absl::StatusOr<Policy> PolicySet::For(string_view path) const {
  json keys = *base_;
  std::vector<Policy::Exception> exceptions = exceptions_;
  for (const auto& entry : overrides_) {
    if (!entry->Matches(path)) continue;
    keys.merge_patch(entry->changes);
    exceptions.insert(exceptions.end(), entry->exceptions.begin(), entry->exceptions.end());
  }
  return CatchStatus([&]() -> absl::StatusOr<Policy> {
    Policy policy = Policy::FromJson(keys);
    policy.exceptions = std::move(exceptions);
    return policy;
  });
}

bool MatchesPath(string_view pattern, string_view path) {
  const bool is_anchored = absl::StrContains(absl::StripSuffix(pattern, "/"), '/');
  std::vector<std::string> wanted =
      absl::StrSplit(absl::StripPrefix(pattern, "./"), absl::ByAnyChar("/#"), absl::SkipEmpty());
  if (!is_anchored) wanted.insert(wanted.begin(), "**");
  const std::vector<std::string> parts = absl::StrSplit(path, absl::ByAnyChar("/#"), absl::SkipEmpty());
  // Whether the pattern so far can match the first so many parts.
  std::vector<bool> reaches(parts.size() + 1);
  reaches[0] = true;
  for (const std::string& piece : wanted) {
    if (piece == "**") {
      std::fill(std::find(reaches.begin(), reaches.end(), true), reaches.end(), true);
      continue;
    }
    for (size_t count = parts.size(); count > 0; --count) {
      reaches[count] = reaches[count - 1] && fnmatch(piece.c_str(), parts[count - 1].c_str(), 0) == 0;
    }
    reaches[0] = false;
  }
  return std::ranges::count(reaches, true) > 0;
}

}  // namespace oplens
