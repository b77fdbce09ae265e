#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "core/ir/model.h"

namespace oplens {

// The graphs that a node runs: the function that it calls, then those of its attributes. These are in the order of
// the attributes' names, on which the dialects agree.
std::vector<GraphId> BodiesOf(const Model& model, NodeId node);

// A flag for each graph that can run: the main one, those of the signatures, and all that their nodes run. Nodes for
// which `skips_bodies` holds run none.
std::vector<bool> RunningGraphs(
    const Model& model, absl::FunctionRef<bool(NodeId)> skips_bodies = [](NodeId) { return false; });

// For each graph, those that its nodes run, each once.
using CallGraph = std::vector<std::vector<GraphId>>;
CallGraph FindCalls(const Model& model, absl::FunctionRef<bool(NodeId)> skips_bodies);
// These graphs and all that they lead to, each once.
std::vector<GraphId> Reachable(const CallGraph& calls, std::span<const GraphId> roots);

}  // namespace oplens
