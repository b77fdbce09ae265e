#pragma once

#include "core/cost/node_formula.h"

namespace oplens {

// How often a node runs the graphs of its attributes.
enum class Runs : uint8_t { kAnyNumberOfTimes, kOnce, kOneOfThem };

// What the catalog says that an op costs. docs/maintainers/cost.md describes the `cost` section.
struct CostRule {
  // An operand whose elements are not the parameters that it stands for.
  struct Packed {
    uint32_t position;
    NodeFormula parameters;
  };

  // Throws StatusError if the section is malformed.
  explicit CostRule(const OpSchema* schema);

  bool knows_macs() const { return is_free || is_einsum || macs; }

  bool is_free = false;
  bool is_einsum = false;
  std::optional<NodeFormula> macs;
  bool needs_graphs = false;  // Its work is that of the graphs that it runs.
  Runs runs = Runs::kAnyNumberOfTimes;

  std::vector<Packed> packed;
  bool hides_parameters = false;  // In its options, or in a table or program of its own.
  bool is_variable = false;     // Its attributes `shape` and `dtype` describe weights that are kept outside the graph.
  bool passes_weights = false;  // If all its inputs are weights, so are its results, in another type or layout.

  // For branches and loops that are made of edges, as in TensorFlow 1. A node runs exactly once if the ops on every
  // path to it add up to a nesting of zero.
  int nesting = 0;
  bool is_back_edge = false;
};

// The rules of a model's ops.
class CostRules {
 public:
  explicit CostRules(const Model& model);

  const CostRule& operator[](NodeId node) const { return rules_[Index(model_[node].op)]; }
  std::span<const CostRule> all() const { return rules_; }

 private:
  const Model& model_;
  std::vector<CostRule> rules_;
};

}  // namespace oplens
