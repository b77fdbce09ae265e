#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <tuple>
#include <vector>

#include "core/gate/policy.h"
#include "core/lineage/ancestry.h"

namespace oplens {

// Finds the exceptions of a policy that accept a finding, without trying each of them on each finding.
class ExceptionIndex {
 public:
  // `ancestry` may be null. All must outlive this object.
  ExceptionIndex(const Model& model, const Policy& policy, const Ancestry* ancestry);

  // Their positions in the policy, ascending. `check` is a backend's name, or a policy's key. A finding about
  // the whole model has kNoNode.
  std::vector<uint32_t> Accepting(NodeId node, string_view check, string_view rule);

 private:
  using Positions = std::vector<uint32_t>;
  struct Origin {
    Positions exceptions;
    size_t generation = SIZE_MAX;  // The oldest source file that has the name, which is where it is followed from.
  };

  // Visits the origins that exceptions name and that the node comes from, going by its own file.
  void ForEachOrigin(const Model& model, NodeId node, bool by_own_name, absl::FunctionRef<void(Origin&)> visit);
  void AddByOrigin(NodeId node, Positions& found);

  const Model& model_;
  const Policy& policy_;
  const Ancestry* ancestry_;
  // Each exception is in one of these three.
  absl::flat_hash_map<string_view, Origin> by_origin_;
  absl::flat_hash_map<string_view, Positions> by_node_;
  Positions general_;
  absl::flat_hash_map<const Model*, OriginFinder> origins_;
  // Those of `general_` that accept a check, rule and op.
  absl::flat_hash_map<std::tuple<std::string, std::string, OpId>, Positions> general_by_kind_;
};

}  // namespace oplens
