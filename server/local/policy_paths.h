#pragma once

#include <memory>
#include <vector>

#include "core/base/status.h"

namespace oplens {

class PolicySet;

// What a client has to know of a policy before it asks. Paths are from the policy's folder.
class PolicyPaths {
 public:
  // The error names `file` and the key at fault.
  static absl::StatusOr<PolicyPaths> Parse(const std::string& text, const std::string& file);

  bool has_overrides() const;
  bool Skips(const std::string& path) const;
  // Some may be profile files, which have to be sent along.
  absl::StatusOr<std::vector<std::string>> BackendsFor(const std::string& path) const;

 private:
  std::shared_ptr<const PolicySet> policies_;
};

}  // namespace oplens
