#pragma once

#include <vector>

#include "core/ir/model.h"

namespace oplens {

// The edges that a file leaves implicit.
class Topology {
 public:
  explicit Topology(const Model& model);

  // The nodes that take the value as an input, once each and ascending. Some may be in nested graphs.
  std::span<const NodeId> consumers(ValueId value) const {
    return std::span(consumers_).subspan(starts_[Index(value)], starts_[Index(value) + 1] - starts_[Index(value)]);
  }
  bool is_graph_input(ValueId value) const { return is_input_[Index(value)]; }
  bool is_graph_output(ValueId value) const { return is_output_[Index(value)]; }

  // The values of the node's own graph that its nested graphs read, at any depth.
  std::span<const ValueId> captures(NodeId node) const;

 private:
  std::vector<uint32_t> starts_;
  std::vector<NodeId> consumers_;
  std::vector<bool> is_input_;
  std::vector<bool> is_output_;
  absl::flat_hash_map<NodeId, std::vector<ValueId>> captures_;
};

// The graph's nodes, each after those that it depends on through inputs, captures or control edges, and otherwise in
// file order. A cycle is cut at the edge that closes it.
std::vector<NodeId> DependencyOrder(const Model& model, GraphId graph);

}  // namespace oplens
