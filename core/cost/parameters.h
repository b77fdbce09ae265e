#pragma once

#include <absl/functional/function_ref.h>

#include "core/cost/obstacle.h"

namespace oplens {

// Some weights, at the first node that reads them.
struct Weights {
  NodeId reader;
  Amount parameters;
  Amount bytes;  // As stored.
  bool is_variable = false;
  std::optional<Obstacle> obstacle;  // Why `parameters` is not known.
};

// Visits each constant and variable that these nodes read, or the graphs that they run.
void ForEachWeights(const Model& model, const CostRules& rules, std::span<const NodeId> nodes,
                    absl::FunctionRef<void(const Weights&)> visit);

// The nodes whose weights are the model's: all, or in a format that runs on demand, those that its entry points need.
// That leaves out a SavedModel's optimizer, and the functions that only train or save it.
std::vector<NodeId> NodesThatHoldWeights(const Model& model, const CostRules& rules);

}  // namespace oplens
