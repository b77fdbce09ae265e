#pragma once

#include "core/support/profile.h"

// Profiles as bytes that turn back into records with no parsing or checking. The build packs the built-in profiles,
// since reading one from JSON more than doubles the time of a small `support`. Only the same build can unpack them.
namespace oplens {

std::string PackProfile(const Profile& profile);
Profile UnpackProfile(string_view packed);
// Reads just the first bytes.
ProfileInfo UnpackProfileInfo(string_view packed);

// The built-in profiles, ordered by SortProfiles. main.cc writes the definition.
std::span<const string_view> PackedProfiles();

}  // namespace oplens
