#pragma once

#include "core/support/place/partitions.h"

// Advice: which refusals cost most.
namespace oplens {

// Nodes that are not taken for the same reasons, and what taking them all would gain.
struct Mend {
  std::vector<RuleId> rules;
  std::vector<NodeId> nodes;  // Of one op if the cause is that the op is not listed.
  int64_t partitions_saved = 0;
  // More than these nodes' own, where the backend keeps only its largest partitions.
  int64_t nodes_gained = 0;
  double macs_gained = 0;
};

struct Mends {
  // Those that gain any work or save any partition, best first. Only the kMostCauses with the most work are tried.
  // Where only the largest partitions are kept, one may join up to three causes that gain more together.
  std::vector<Mend> by_cause;
  // The nodes of which each, taken alone, would merge two partitions, in file order. No single node can save more.
  std::vector<NodeId> single_nodes;

  static constexpr size_t kMostCauses = 32;
};

// `macs` has the multiply-accumulates of each of the file's nodes, or nothing if they are unknown.
Mends FindMends(const SupportReport& report, std::span<const double> macs);

}  // namespace oplens
