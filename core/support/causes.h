#pragma once

#include "core/support/support.h"

namespace oplens {

// The nodes that have one finding.
struct Cause {
  Finding finding;
  std::vector<NodeId> nodes;  // In file order.
};

// Refusals, then unknown verdicts, each by falling number of nodes. A rule that cannot be decided for a node is no
// cause if another refuses that node anyway.
std::vector<Cause> FindCauses(const SupportReport& report);

// The first `most` nodes that have as many different ops as can be, in file order.
std::vector<NodeId> PickExamples(const Model& model, std::span<const NodeId> nodes, size_t most);

}  // namespace oplens
