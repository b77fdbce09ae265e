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

  std::vector<string_view> names;
  std::vector<string_view> spellings;
  for (const ProfileInfo& profile : profiles) {
    names.emplace_back(profile.name);
    spellings.insert(spellings.end(), {profile.backend(), profile.name});
  }
  const std::string choices = absl::StrCat("; there are ", absl::StrJoin(names, ", "));
  if (name.empty()) return absl::InvalidArgumentError("no backend is named" + choices);
  return absl::NotFoundError(absl::StrCat("no backend \"", name, "\"", choices, DidYouMean(name, spellings)));
}

std::vector<const ProfileInfo*> NewestFor(std::span<const ProfileInfo> profiles, const Dialect& format) {
  std::vector<const ProfileInfo*> newest;
  for (const ProfileInfo& profile : profiles) {
    const bool is_older = !newest.empty() && newest.back()->backend() == profile.backend();
    if (!is_older && profile.Takes(format)) newest.push_back(&profile);
  }
  return newest;
}

}  // namespace oplens
