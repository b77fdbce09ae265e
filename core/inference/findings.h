#pragma once

#include <absl/container/flat_hash_set.h>

#include <tuple>
#include <vector>

#include "core/ir/fault_kinds.h"

namespace oplens::inference {

// Whether the graph that is being visited runs when the model does. Ordered so that nesting takes the maximum.
enum class Reach : uint8_t { kRuns, kMayRun, kNeverRuns };

// The faults that inference comes across. A graph may be visited many times, but each fault is kept once.
class Findings {
 public:
  Reach reach() const { return reach_; }
  void set_reach(Reach reach) { reach_ = reach; }

  void Add(Fault fault) {
    if (seen_.emplace(fault.kind, fault.node, fault.value).second) faults_.push_back(std::move(fault));
  }
  // For a fault of shapes or parameters, which exporters rightly leave in a branch that those shapes never take.
  // They guard ranks and axes that way, but not the operands of arithmetic.
  void AddMisfit(Fault fault, bool is_arithmetic) {
    if (reach_ == Reach::kRuns) certain_misfits_.insert(fault.node);
    if (reach_ != Reach::kRuns && certain_misfits_.contains(fault.node)) return;  // A loop's later round.
    if (reach_ != Reach::kRuns) fault.kind = faults::kMisfitInBranch.name;
    if (reach_ != Reach::kNeverRuns || is_arithmetic) Add(std::move(fault));
  }

  std::vector<Fault> Take() {
    seen_.clear();
    certain_misfits_.clear();
    return std::exchange(faults_, {});
  }

 private:
  Reach reach_ = Reach::kRuns;
  std::vector<Fault> faults_;
  absl::flat_hash_set<std::tuple<string_view, NodeId, ValueId>> seen_;
  absl::flat_hash_set<NodeId> certain_misfits_;
};

}  // namespace oplens::inference
