#pragma once

#include "core/base/json_document.h"
#include "core/support/loading/profile_files.h"
#include "core/support/profile.h"

namespace oplens {

inline constexpr size_t kMostProfileBytes = kMostDocumentBytes;

// The profiles of profiles/*.json, by backend and then newest first.
std::span<const ProfileInfo> BuiltinProfiles();

// As FindProfile chooses. Unpacked on first use, and then kept.
absl::StatusOr<std::shared_ptr<const Profile>> FindBuiltinProfile(string_view name);

// Reads a profile and checks it in full against the catalog. The error, InvalidArgument, names `file` and the rule.
absl::StatusOr<std::shared_ptr<const Profile>> ParseProfile(string_view text, string_view file);

// InvalidArgument, naming the built-in backends that would do, unless the profile takes the format.
absl::Status CheckFormat(const ProfileInfo& profile, const Dialect& format);

}  // namespace oplens
