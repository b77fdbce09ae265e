#include "server/local/policy_paths.h"

#include "core/gate/policy_set.h"

namespace oplens {

absl::StatusOr<PolicyPaths> PolicyPaths::Parse(const std::string& text, const std::string& file) {
  OPLENS_TRY(policies, PolicySet::Parse(text, file));
  PolicyPaths paths;
  paths.policies_ = std::make_shared<const PolicySet>(std::move(policies));
  return paths;
}

bool PolicyPaths::has_overrides() const { return policies_->has_overrides(); }

bool PolicyPaths::Skips(const std::string& path) const { return policies_->Skips(path); }

absl::StatusOr<std::vector<std::string>> PolicyPaths::BackendsFor(const std::string& path) const {
  OPLENS_TRY(policy, policies_->For(path));
  return std::move(policy.backends);
}

}  // namespace oplens
