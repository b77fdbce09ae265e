#include "core/support/loading/profile_list.h"

#include <absl/strings/str_join.h>

namespace oplens {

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

}  // namespace oplens
