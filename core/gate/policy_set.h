#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/gate/policy.h"

namespace oplens {

// A policy's file: what all models must meet, and the overrides for some paths.
class PolicySet {
 public:
  // The error names `file` and the key at fault, also in an override that no model will match.
  static absl::StatusOr<PolicySet> Parse(string_view text, string_view file);

  bool has_overrides() const { return !overrides_.empty(); }
  // `path` is from the policy's folder.
  bool Skips(string_view path) const;
  // Each override that matches applies, in order. Its exceptions are added, and its other keys replace or remove.
  absl::StatusOr<Policy> For(string_view path) const;

 private:
  struct Override;

  std::shared_ptr<const nlohmann::json> base_;  // Without the exceptions.
  std::vector<Policy::Exception> exceptions_;
  std::vector<std::shared_ptr<const Override>> overrides_;
};

// "*" and "?" stay within a part of the path, and "**" is any number of parts. A pattern that matches a folder or an
// archive matches all in it, and one without a slash matches at any depth.
bool MatchesPath(string_view pattern, string_view path);

}  // namespace oplens
