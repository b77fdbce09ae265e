#include "core/ir/bodies.h"

#include <absl/container/flat_hash_set.h>

namespace oplens {

std::vector<GraphId> BodiesOf(const Model& model, NodeId node) {
  std::vector<const Attribute*> attributes;
  for (const Attribute& attribute : model[model[node].attributes]) {
    if (attribute.kind == AttributeKind::kGraph) attributes.push_back(&attribute);
  }
  std::ranges::stable_sort(attributes, {}, [&](const Attribute* attribute) { return model[attribute->name]; });
  std::vector<GraphId> graphs;
  if (model.op(node).body != kNoGraph) graphs.push_back(model.op(node).body);
  for (const Attribute* attribute : attributes) {
    for (const Word word : model.items(*attribute)) graphs.push_back(GraphId(word));
  }
  return graphs;
}

CallGraph FindCalls(const Model& model, absl::FunctionRef<bool(NodeId)> skips_bodies) {
  CallGraph calls(model.graph_count());
  if (model.graph_count() == 1) return calls;
  for (const GraphId graph : model.graphs()) {
    std::vector<GraphId>& called = calls[Index(graph)];
    for (const NodeId node : model.nodes(graph)) {
      const std::vector<GraphId> bodies = BodiesOf(model, node);
      if (!bodies.empty() && !skips_bodies(node)) called.insert(called.end(), bodies.begin(), bodies.end());
    }
    std::ranges::sort(called);
    called.erase(std::unique(called.begin(), called.end()), called.end());
  }
  return calls;
}

std::vector<GraphId> Reachable(const CallGraph& calls, std::span<const GraphId> roots) {
  std::vector<GraphId> found;
  absl::flat_hash_set<GraphId> seen;
  const auto reach = [&](GraphId graph) {
    if (seen.insert(graph).second) found.push_back(graph);
  };
  std::ranges::for_each(roots, reach);
  for (size_t next = 0; next < found.size();) std::ranges::for_each(calls[Index(found[next++])], reach);
  return found;
}

std::vector<bool> RunningGraphs(const Model& model, absl::FunctionRef<bool(NodeId)> skips_bodies) {
  std::vector<GraphId> roots;
  for (const Signature& signature : model.metadata().signatures) roots.push_back(signature.graph);
  // Where every way in is a function, as in a SavedModel, the main graph only saves and restores.
  const auto is_function = [&](GraphId graph) { return model[graph].kind == GraphKind::kFunction; };
  if (roots.empty() || !std::ranges::all_of(roots, is_function)) roots.push_back(kMainGraph);
  std::vector<bool> runs(model.graph_count());
  for (const GraphId graph : Reachable(FindCalls(model, skips_bodies), roots)) runs[Index(graph)] = true;
  return runs;
}

}  // namespace oplens
