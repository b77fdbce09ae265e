#include "core/support/judge/op_plan.h"

#include "core/compiled/compiled.h"

namespace oplens {

OpPlan::OpPlan(const Profile& profile, const Model& model, const Op& op)
    : keys(OpKeys(model, op)), is_opaque(IsOpaque(model, op)), is_own(model.dialect(op).name() == profile.lowers_to) {
  if (const auto opset = profile.opsets.find(model[op.domain]); opset != profile.opsets.end()) {
    versions = &opset->second;
  }
  for (const std::string& key : keys) {
    is_native |= profile.Lists(key);
    is_ordered |= profile.ordered_ops.contains(key);
    is_whole |= profile.whole_ops.contains(key);
    if (const auto range = profile.versions.find(key); range != profile.versions.end()) versions = &range->second;
  }
  is_listed = is_native;
  for (const Lowering& lowering : profile.lowerings) {
    if (IsIn(lowering)) lowerings.push_back(&lowering);
  }
  is_listed |= std::ranges::any_of(lowerings, [](const Lowering* lowering) {
    return lowering->role == Lowering::Role::kMain && !lowering->is_label();
  });
  for (const Fold& fold : profile.folds) {
    if (IsIn(fold)) folds.push_back(&fold);
  }
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile.rules.size())) {
    if (IsIn(profile[id]) && !(is_listed && profile[id].stands_for_unlisted)) rules.push_back(id);
  }
}

bool OpPlan::IsIn(const Selector& selector) const {
  const bool is_named = std::ranges::find_first_of(selector.ops, keys) != selector.ops.end();
  return selector.all_listed ? !is_named && ((is_listed && !is_opaque) || selector.unlisted_too) : is_named;
}

}  // namespace oplens
