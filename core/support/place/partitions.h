#pragma once

#include "core/support/support.h"

// How a runtime groups the nodes that its backend takes, and what that costs. A node whose verdict is unknown counts
// as not taken. All of it takes time linear in the model.
namespace oplens {

inline constexpr uint32_t kNoPartition = UINT32_MAX;

struct Partition {
  GraphId graph = kMainGraph;
  NodeId first = kNoNode;  // In file order. Nodes between the first and the last may belong elsewhere.
  NodeId last = kNoNode;
  uint32_t node_count = 0;
};

struct Partitions {
  // Graph by graph, in the order in which they run; and after those, the ones of graphs that never run.
  std::vector<Partition> groups;
  uint32_t running_count = 0;
  // Indices into `groups`, or kNoPartition: for the file's nodes, and for those of the graph as it is placed.
  std::vector<uint32_t> of_node;
  std::vector<uint32_t> of_placed;
};

// Of the stack's first backend. No groups if that backend does not partition.
Partitions FormPartitions(const SupportReport& report);

// The values that cross one way over a partition's border. Constants, which are handed over once, are left out.
struct Crossing {
  std::vector<ValueId> values;  // Of the placed graph, ascending.
  uint64_t bytes = 0;           // With the sizes that the runtime starts with.
  bool is_exact = true;         // False if the size of some value is unknown, and so not counted.
};
struct Border {
  Crossing in;
  Crossing out;
};

// One for each partition.
std::vector<Border> FindBorders(const SupportReport& report, const Partitions& partitions);

}  // namespace oplens
