#pragma once

#include "core/base/embedded_file.h"
#include "core/base/json_document.h"
#include "core/support/profile.h"

namespace oplens {

inline constexpr size_t kMostProfileBytes = kMostDocumentBytes;

// The profiles of profiles/*.json, by backend and then newest first. Reads only their first lines.
std::span<const ProfileInfo> BuiltinProfiles();

// The newest release of each built-in backend that takes the format.
std::vector<const ProfileInfo*> BuiltinProfilesFor(const Dialect& format);

// "xnnpack@2.19", or "xnnpack" for its newest release. Parsed on first use and then kept. The error, NotFound, names
// the backends that there are.
absl::StatusOr<std::shared_ptr<const Profile>> FindBuiltinProfile(string_view name);

// A user's profile, checked in full against the catalog. The error, InvalidArgument, names `file` and the rule.
absl::StatusOr<std::shared_ptr<const Profile>> ParseProfile(string_view text, string_view file);

// InvalidArgument, naming the built-in backends that would do, unless the profile takes the format.
absl::Status CheckFormat(const ProfileInfo& profile, const Dialect& format);

// The files of profiles/.
std::span<const EmbeddedFile> ProfileFiles();

}  // namespace oplens
