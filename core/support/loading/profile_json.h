#pragma once

#include <absl/functional/function_ref.h>

#include <nlohmann/json_fwd.hpp>

#include "core/support/profile.h"

// The steps from JSON to a Profile. All throw StatusError.
namespace oplens {

// Lays a profile over the one that it extends.
nlohmann::json MergeProfiles(nlohmann::json base, nlohmann::json changes);

// Fills in each rule and rewrite that is `like` the one of its id in another profile. `resolve` gives that, by its
// name.
void CopyLikeEntries(nlohmann::json& document, absl::FunctionRef<const nlohmann::json&(const std::string&)> resolve);

// Checks all that needs no catalog.
Profile ProfileFromJson(const nlohmann::json& document);

// Checks the names of ops, operands, attributes and classes, and the values that tests compare with.
void CheckAgainstCatalog(const Profile& profile);

}  // namespace oplens
