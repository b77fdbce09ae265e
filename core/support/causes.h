#pragma once

#include "core/support/support.h"

namespace oplens {

// The nodes that have one finding.
struct Cause {
  Finding finding;
  std::vector<NodeId> nodes;    // In file order.
  uint32_t follower_count = 0;  // Of further nodes, which only fall with these.
};

// By effect, the worst first. Then the first backend's come before its fallback's, a node's own refusal before the
// partitions that it costs, and more nodes before fewer.
std::vector<Cause> FindCauses(const SupportReport& report);

// The first `most` nodes that have as many different ops as can be, in file order.
std::vector<NodeId> PickExamples(const Model& model, std::span<const NodeId> nodes, size_t most);

}  // namespace oplens
