// The built-in profiles, and choosing among profiles by name or by format.
#include <absl/strings/str_join.h>

#include "core/support/loading/load_profile.h"
#include "core/support/loading/packed_profile.h"

namespace oplens {

std::optional<string_view> ProfileFile(string_view name) {
  const auto file = std::ranges::find(ProfileFiles(), name, &EmbeddedFile::name);
  return file == ProfileFiles().end() ? std::nullopt : std::optional(file->contents);
}

std::span<const ProfileInfo> BuiltinProfiles() {
  static const auto* const infos = [] {
    auto* found = new std::vector<ProfileInfo>;
    std::ranges::transform(PackedProfiles(), std::back_inserter(*found), UnpackProfileInfo);
    return found;
  }();
  return *infos;
}

absl::StatusOr<SharedProfile> FindBuiltinProfile(string_view name) {
  struct Lazy {
    std::once_flag unpacked;
    SharedProfile profile;
  };
  static auto* const profiles = new std::vector<Lazy>(BuiltinProfiles().size());
  OPLENS_TRY(info, FindProfile(BuiltinProfiles(), name));
  const size_t index = info - BuiltinProfiles().data();
  Lazy& lazy = (*profiles)[index];
  std::call_once(lazy.unpacked,
                 [&] { lazy.profile = std::make_shared<Profile>(UnpackProfile(PackedProfiles()[index])); });
  return lazy.profile;
}

void SortProfiles(std::span<ProfileInfo> profiles) {
  std::ranges::sort(profiles, [](const ProfileInfo& a, const ProfileInfo& b) {
    return a.backend() != b.backend() ? a.backend() < b.backend()
                                      : std::tie(a.released, a.name) > std::tie(b.released, b.name);
  });
}

absl::StatusOr<const ProfileInfo*> FindProfile(std::span<const ProfileInfo> profiles, string_view name) {
  auto found = std::ranges::find_if(profiles, [&](const ProfileInfo& profile) { return profile.name == name; });
  if (found == profiles.end()) found = std::ranges::find(profiles, name, &ProfileInfo::backend);
  if (found != profiles.end()) return &*found;

  const string_view backend = name.substr(0, name.find('@'));
  std::vector<string_view> backends;
  std::vector<string_view> releases;
  for (const ProfileInfo& profile : profiles) {
    if (backends.empty() || backends.back() != profile.backend()) backends.push_back(profile.backend());
    if (profile.backend() == backend) releases.emplace_back(profile.name);
  }
  // No release is suggested: a model that runs on another may not run on the one that was asked about.
  if (!releases.empty()) {
    return absl::NotFoundError(
        absl::StrCat("no profile describes \"", name, "\"; the known releases are ", absl::StrJoin(releases, ", ")));
  }
  const std::string choices = absl::StrCat("; there are ", absl::StrJoin(backends, ", "));
  if (name.empty()) return absl::InvalidArgumentError("no backend is named" + choices);
  return absl::NotFoundError(absl::StrCat("no backend \"", name, "\"", choices, DidYouMean(backend, backends)));
}

std::vector<const ProfileInfo*> NewestFor(std::span<const ProfileInfo> profiles, const Dialect& format) {
  std::vector<const ProfileInfo*> newest;
  for (const ProfileInfo& profile : profiles) {
    const bool is_older = !newest.empty() && newest.back()->backend() == profile.backend();
    if (!is_older && !profile.is_on_request && profile.Takes(format)) newest.push_back(&profile);
  }
  return newest;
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
