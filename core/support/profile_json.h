#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/support/profile.h"

// The steps from JSON to a Profile. All throw StatusError.
namespace oplens {

// Lays a profile over the one that it extends.
nlohmann::json MergeProfiles(nlohmann::json base, nlohmann::json changes);

// Checks all that needs no catalog.
Profile ProfileFromJson(const nlohmann::json& document);

// Checks the names of ops, operands and attributes. Built-in profiles leave this to the tests.
void CheckAgainstCatalog(const Profile& profile);

// Runs `work`, and says its errors of `subject`.
template <typename Work>
void Within(string_view subject, Work work) {
  try {
    work();
  } catch (const StatusError& error) {
    throw StatusError(About(subject, error.status));
  }
}

}  // namespace oplens
