#pragma once

#include "core/base/status.h"
#include "core/support/profile.h"

// Choosing among profiles by name or by format.
namespace oplens {

// Orders them by backend, and then newest first, as the other functions need.
void SortProfiles(std::span<ProfileInfo> profiles);

// "xnnpack@2.19", or "xnnpack" for its newest release, unless a profile has just that name. The error names the
// profiles that there are.
absl::StatusOr<const ProfileInfo*> FindProfile(std::span<const ProfileInfo> profiles, string_view name);

// The newest release of each backend that takes the format.
std::vector<const ProfileInfo*> NewestFor(std::span<const ProfileInfo> profiles, const Dialect& format);

}  // namespace oplens
