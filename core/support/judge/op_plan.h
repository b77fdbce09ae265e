#pragma once

#include "core/support/profile.h"

namespace oplens {

// The parts of a profile that concern one op.
struct OpPlan {
  OpPlan(const Profile& profile, const Model& model, const Op& op);

  // Whether the selector's `ops` take in this op.
  bool IsIn(const Selector& selector) const;

  absl::InlinedVector<std::string, 2> keys;
  bool is_opaque;          // It is compiled already, so rules for all listed ops are not about it.
  bool is_own;             // It is of the backend's own dialect.
  bool is_native = false;  // The backend has it as it is.
  bool is_listed = false;  // It has it, or the profile has a lowering for it.
  bool is_ordered = false;
  bool is_whole = false;
  const VersionRange* versions = nullptr;
  std::vector<RuleId> rules;
  std::vector<const Fold*> folds;
  std::vector<const Lowering*> lowerings;
};

}  // namespace oplens
