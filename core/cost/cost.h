#pragma once

#include <vector>

#include "core/cost/macs.h"

// What it takes to store and to run a model. docs/cost.md defines each figure.
namespace oplens {

struct Cost {
  Amount parameters;      // Elements of constants and variables.
  Amount constant_bytes;  // Their stored size.
  Formula macs;           // Multiply-accumulates, those of any graph that is called included.

  Cost& operator+=(const Cost& other) {
    parameters += other.parameters;
    constant_bytes += other.constant_bytes;
    macs += other.macs;
    return *this;
  }
};

// Why figures are not numbers. A list is empty if its figure is one.
struct CostGaps {
  std::vector<CostGap> parameters;
  std::vector<CostGap> macs;  // Also empty for a formula that is complete.
  std::vector<CostGap> activations;
};

// For MACs alone, MacCounter needs no table.
class NodeCosts {
 public:
  explicit NodeCosts(const Model& model);

  // Weights count for the first node that reads them, so that sums over nodes count them once.
  const Cost& operator[](NodeId node) const { return nodes_[Index(node)]; }
  // As ModelCost gives it, which is not the sum over nodes if some run others, or do not run.
  const Formula& model_macs() const { return model_macs_; }
  CostGaps GapsOf(const Model& model, NodeId node) const;

 private:
  std::vector<Cost> nodes_;
  Formula model_macs_;
  absl::flat_hash_map<NodeId, Obstacle> parameter_obstacles_;
};

// Of one run through an entry point.
struct RunCost {
  const Signature* signature = nullptr;
  Amount parameters;
  Formula macs;
  Amount peak_activation_bytes;
  CostGaps gaps;
  std::string how_to_fix_shapes;  // Empty if no input is open.
};

struct ModelCost {
  explicit ModelCost(const Model& model);

  RunCost whole;              // The parameters of all entry points, and one run through the first.
  std::vector<RunCost> runs;  // For each entry point, in the order of EntryPoints.
  Amount variable_bytes;      // Of weights that are kept outside the graph.
};

}  // namespace oplens
