#pragma once

#include "core/ir/model.h"

namespace oplens {

// What is left of a model once a backend has dropped the nodes that it has no use for. At first, all of it.
class Pruning {
 public:
  explicit Pruning(const Model& model) : model_(&model) {}

  // From now on these nodes read only their first input.
  void KeepFirstInputs(std::span<const NodeId> nodes);
  // Drops every node that leads neither to a graph's output nor to a node without outputs.
  void DropUnused();

  bool drops_any() const { return !sole_readers_.empty(); }
  bool IsDropped(NodeId node) const { return drops_any() && !is_needed_[Index(node)]; }
  // The inputs that the node still reads.
  std::span<const ValueId> Inputs(NodeId node) const;
  // The one node left that has the value among its inputs; kNoNode if there are more, or none.
  NodeId SoleReader(ValueId value) const;

 private:
  void FindNeeded();

  const Model* model_;
  std::vector<bool> is_needed_;
  std::vector<bool> reads_first_only_;  // Empty if no node does.
  std::vector<NodeId> sole_readers_;    // Empty if no node is dropped.
};

}  // namespace oplens
