#pragma once

#include "core/cost/cost_rule.h"

// Which nodes one run of a model takes.
namespace oplens {

// A way to run a model: one of its signatures, or its main graph.
struct EntryPoint {
  const Signature* signature = nullptr;
  GraphId graph = kMainGraph;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
};

// Never empty. The first is the one that the model's own figures describe: the main graph, or where signatures share
// that, the format's default signature.
std::vector<EntryPoint> EntryPoints(const Model& model);

// Whether the format computes only what the wanted outputs need, rather than every node in file order.
bool RunsOnDemand(const Model& model);

// In the order in which they run.
std::vector<NodeId> NodesThatRun(const Model& model, const CostRules& rules, GraphId graph,
                                 std::span<const ValueId> outputs);
inline std::vector<NodeId> NodesThatRun(const Model& model, const CostRules& rules, GraphId graph) {
  return NodesThatRun(model, rules, graph, model[model[graph].outputs]);
}

// By node, whether it is inside a branch or loop that is made of edges. Empty if the model has none.
std::vector<bool> FindNodesUnderEdgeFlow(const Model& model, const CostRules& rules);

}  // namespace oplens
