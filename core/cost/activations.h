#pragma once

#include "core/cost/obstacle.h"

namespace oplens {

struct ActivationPeak {
  Amount bytes;
  std::optional<Obstacle> obstacle;  // The first that keeps it from being known.
};

// The most memory that values other than weights take at once, when `nodes` run in that order. A value lives from its
// producer to its last reader. Inputs live from the start, outputs to the end, and variables throughout.
ActivationPeak PeakActivations(const Model& model, const CostRules& rules, const EntryPoint& entry,
                               std::span<const NodeId> nodes);

// Tells weights from activations. A value that only converts or rearranges weights, as a dequantized one does, is a
// weight: runtimes compute it once, or fuse it into its reader.
class WeightTracker {
 public:
  WeightTracker(const Model& model, const CostRules& rules);

  bool IsActivation(ValueId value) const {
    return value != kNoValue && model_[value].constant == kNoConstant && !is_weight_[Index(value)];
  }
  // Works out the node's results, after those of its suppliers.
  void Visit(NodeId node);
  // Works out the inputs of a function that the node calls.
  void Enter(NodeId call, GraphId function);

 private:
  const Model& model_;
  const CostRules& rules_;
  std::vector<uint8_t> is_weight_;
};

}  // namespace oplens
