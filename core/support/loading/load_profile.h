#pragma once

#include "core/base/embedded_file.h"
#include "core/base/json_document.h"
#include "core/support/profile.h"

namespace oplens {

// Reads a profile and checks it in full against the catalog. The error, InvalidArgument, names `file` and the rule.
absl::StatusOr<SharedProfile> ParseProfile(string_view text, string_view file);

// The files of profiles/, as they are written.
std::span<const EmbeddedFile> ProfileFiles();
std::optional<string_view> ProfileFile(string_view name);
// Those profiles, in the order of SortProfiles.
std::span<const ProfileInfo> BuiltinProfiles();
// As FindProfile chooses. Unpacked on first use, and then kept.
absl::StatusOr<SharedProfile> FindBuiltinProfile(string_view name);

// Orders them by backend, and then newest first, as FindProfile and NewestFor need.
void SortProfiles(std::span<ProfileInfo> profiles);
// "xnnpack@2.19", or "xnnpack" for its newest release, unless a profile has just that name. The error names the
// profiles that there are.
absl::StatusOr<const ProfileInfo*> FindProfile(std::span<const ProfileInfo> profiles, string_view name);
// The newest release of each backend that takes the format.
std::vector<const ProfileInfo*> NewestFor(std::span<const ProfileInfo> profiles, const Dialect& format);
// InvalidArgument, naming the built-in backends that would do, unless the profile takes the format.
absl::Status CheckFormat(const ProfileInfo& profile, const Dialect& format);

}  // namespace oplens
