#include "core/support/loading/load_profile.h"

#include <absl/strings/str_join.h>

#include <map>

#include "core/base/json_fields.h"
#include "core/support/loading/packed_profile.h"
#include "core/support/loading/profile_json.h"
#include "core/support/loading/profile_list.h"

namespace oplens {
namespace {

using nlohmann::json;

string_view BuiltinText(const std::string& name, string_view key) {
  if (const std::optional<string_view> text = ProfileFile(name + ".json")) return *text;
  const absl::StatusOr<const ProfileInfo*> newest = FindProfile(BuiltinProfiles(), name);
  if (!newest.ok()) ThrowMalformed("\"", key, "\": ", newest.status().message());
  return BuiltinText((*newest)->name, key);
}

// The profile, laid over all that it extends.
json Resolve(json document, int depth = 0) {
  constexpr int kMostBases = 32;
  if (!document.is_object()) ThrowMalformed("expected an object, found ", document.type_name());
  if (depth > kMostBases) ThrowMalformed("\"extends\" goes round in a circle");
  std::map<std::string, json> others;
  CopyLikeEntries(document, [&](const std::string& name) -> const json& {
    if (!others.contains(name)) others[name] = Resolve(json::parse(BuiltinText(name, "like")), depth + 1);
    return others[name];
  });
  json base = json::object();
  if (Member(document, "extends"))
    base = Resolve(json::parse(BuiltinText(TextAt(document, "extends"), "extends")), depth + 1);
  return MergeProfiles(std::move(base), std::move(document));
}

}  // namespace

std::span<const ProfileInfo> BuiltinProfiles() {
  static const auto* const infos = [] {
    auto* found = new std::vector<ProfileInfo>;
    std::ranges::transform(PackedProfiles(), std::back_inserter(*found), UnpackProfileInfo);
    return found;
  }();
  return *infos;
}

absl::StatusOr<std::shared_ptr<const Profile>> FindBuiltinProfile(string_view name) {
  struct Lazy {
    std::once_flag unpacked;
    std::shared_ptr<const Profile> profile;
  };
  static auto* const profiles = new std::vector<Lazy>(BuiltinProfiles().size());
  OPLENS_TRY(info, FindProfile(BuiltinProfiles(), name));
  const size_t index = info - BuiltinProfiles().data();
  Lazy& lazy = (*profiles)[index];
  std::call_once(lazy.unpacked,
                 [&] { lazy.profile = std::make_shared<Profile>(UnpackProfile(PackedProfiles()[index])); });
  return lazy.profile;
}

absl::StatusOr<std::shared_ptr<const Profile>> ParseProfile(string_view text, string_view file) {
  std::shared_ptr<const Profile> profile;
  OPLENS_RETURN_IF_ERROR(About(file, CatchStatus([&] {
                                 profile = std::make_shared<Profile>(ProfileFromJson(Resolve(ParseJsonDocument(text))));
                                 CheckAgainstCatalog(*profile);
                                 return absl::OkStatus();
                               })));
  return profile;
}

absl::Status CheckFormat(const ProfileInfo& profile, const Dialect& format) {
  if (profile.Takes(format)) return absl::OkStatus();
  std::vector<string_view> fitting;
  for (const ProfileInfo* info : NewestFor(BuiltinProfiles(), format)) fitting.push_back(info->backend());
  return absl::InvalidArgumentError(absl::StrCat(
      profile.name, " takes ", absl::StrJoin(profile.AllFormats(), " and "), " models, not ", format.name(), "; ",
      fitting.empty() ? "no built-in backend takes those" : absl::StrCat("try ", absl::StrJoin(fitting, ", "))));
}

}  // namespace oplens
