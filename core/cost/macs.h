#pragma once

#include "core/cost/obstacle.h"

namespace oplens {

// Counts multiply-accumulates on demand: a node costs a lookup and a few multiplications, and a graph is summed once.
class MacCounter {
 public:
  explicit MacCounter(const Model& model);

  const CostRules& rules() const { return rules_; }

  // For one run of the node, the graphs that it runs included. `.amount().value()` gives a plain number.
  Formula Of(NodeId node) { return Of(node, 0); }
  // For one run of the graph that these nodes are in.
  Formula Of(std::span<const NodeId> nodes) { return Of(nodes, 0); }
  // Whether a run of the node's graph runs the node exactly once.
  bool RunsOnce(NodeId node) const { return under_flow_.empty() || !under_flow_[Index(node)]; }

  // All that keeps the sum over these nodes from being known, in the order in which it is met.
  std::vector<Obstacle> Obstacles(std::span<const NodeId> nodes);

 private:
  // An op's last node whose count was known. Layers repeat.
  struct Precedent {
    NodeId node = kNoNode;
    Formula macs;
  };

  Counted Own(NodeId node);
  Formula Of(NodeId node, uint32_t depth);
  Formula Of(std::span<const NodeId> nodes, uint32_t depth);
  Formula Of(GraphId graph, uint32_t depth);
  void FindObstacles(std::span<const NodeId> nodes, uint32_t depth, std::vector<bool>& searched,
                     std::vector<Obstacle>& found);

  const Model& model_;
  CostRules rules_;
  OpenSizes sizes_;
  std::vector<bool> under_flow_;
  std::vector<std::optional<Formula>> graphs_;
  std::vector<Precedent> precedents_;
};

}  // namespace oplens
