#include "core/cost/runs.h"

#include "core/ir/bodies.h"

namespace oplens {
namespace {

std::vector<ValueId> Present(std::span<const ValueId> values) {
  std::vector<ValueId> present(values.begin(), values.end());
  std::erase(present, kNoValue);
  return present;
}

std::vector<ValueId> ValuesOf(const std::vector<Signature::Port>& ports) {
  std::vector<ValueId> values;
  for (const Signature::Port& port : ports) {
    if (port.value != kNoValue) values.push_back(port.value);
  }
  return values;
}

EntryPoint WholeGraph(const Model& model, GraphId graph, const Signature* signature) {
  return {signature, graph, Present(model[model[graph].inputs]), Present(model[model[graph].outputs])};
}

// The node that supplies the `index`th input, counting control inputs after the others. kNoNode if none does.
NodeId Supplier(const Model& model, NodeId node, size_t index) {
  const std::span<const ValueId> inputs = model.inputs(node);
  if (index >= inputs.size()) return model[model[node].control_inputs][index - inputs.size()];
  if (inputs[index] == kNoValue) return kNoNode;
  const Value& input = model[inputs[index]];
  return input.graph == model[node].graph ? input.producer : kNoNode;
}

size_t SupplierCount(const Model& model, NodeId node) {
  return model[node].inputs.count + model[node].control_inputs.count;
}

// `wanted` and all that they need, each after its suppliers, except along the edges that lead back in a loop.
[[gnu::flatten]] std::vector<NodeId> WithSuppliers(const Model& model, const CostRules& rules, GraphId graph,
                                                   std::vector<NodeId> wanted) {
  const Slice<Node> nodes = model[graph].nodes;
  std::vector<uint8_t> seen(nodes.count);
  std::vector<NodeId> order;
  std::vector<std::pair<NodeId, uint32_t>> path;  // With the next supplier to look at.
  order.reserve(seen.size());
  path.reserve(seen.size());
  const auto enter = [&](NodeId node) {
    if (std::exchange(seen[Index(node) - nodes.first], true)) return;
    SupplierCount(model, node) == 0 ? order.push_back(node) : void(path.emplace_back(node, 0));
  };
  for (size_t next = 0; next < wanted.size(); ++next) {
    for (enter(wanted[next]); !path.empty();) {
      const NodeId node = path.back().first;
      const size_t index = path.back().second++;
      if (index == SupplierCount(model, node)) {
        order.push_back(node);
        path.pop_back();
      } else if (const NodeId supplier = Supplier(model, node, index); supplier != kNoNode) {
        rules[supplier].is_back_edge ? wanted.push_back(supplier) : enter(supplier);
      }
    }
  }
  return order;
}

std::vector<NodeId> AllNodes(const Model& model, GraphId graph) {
  std::vector<NodeId> nodes;
  nodes.reserve(model[graph].nodes.count);
  for (const NodeId node : model.nodes(graph)) nodes.push_back(node);
  return nodes;
}

}  // namespace

bool RunsOnDemand(const Model& model) { return model.dialect().Setting("runs_on_demand") != nullptr; }

std::vector<EntryPoint> EntryPoints(const Model& model) {
  std::vector<EntryPoint> entries;
  const bool share_a_graph = RunsOnDemand(model);
  for (const Signature& signature : model.metadata().signatures) {
    std::vector<ValueId> outputs = ValuesOf(signature.outputs);
    if (share_a_graph && !outputs.empty()) {
      entries.push_back({&signature, model[outputs.front()].graph, ValuesOf(signature.inputs), std::move(outputs)});
    } else if (!share_a_graph) {
      entries.push_back(WholeGraph(model, signature.graph, &signature));
    }
  }
  const string_view usual = model.dialect().TextSetting("default_signature");
  std::ranges::stable_sort(entries, {}, [&](const EntryPoint& entry) {
    return std::pair(entry.graph != kMainGraph, entry.signature->name != usual);
  });
  if (entries.empty() || entries.front().graph != kMainGraph) {
    entries.insert(entries.begin(), WholeGraph(model, kMainGraph, nullptr));
  }
  return entries;
}

std::vector<NodeId> NodesThatRun(const Model& model, const CostRules& rules, GraphId graph,
                                 std::span<const ValueId> outputs) {
  if (!RunsOnDemand(model)) return AllNodes(model, graph);
  std::vector<NodeId> wanted;
  for (const ValueId output : outputs) {
    if (output != kNoValue && model[output].producer != kNoNode && model[output].graph == graph) {
      wanted.push_back(model[output].producer);
    }
  }
  // A function also runs for its side effects. So does a graph that has no signature to say what is wanted of it.
  if (model[graph].kind == GraphKind::kFunction || model.metadata().signatures.empty()) {
    for (const NodeId node : model.nodes(graph)) {
      if (model[node].outputs.count == 0 || (model.graph_count() > 1 && !BodiesOf(model, node).empty()))
        wanted.push_back(node);
    }
  }
  return WithSuppliers(model, rules, graph, std::move(wanted));
}

std::vector<bool> FindNodesUnderEdgeFlow(const Model& model, const CostRules& rules) {
  if (std::ranges::none_of(rules.all(), &CostRule::nesting)) return {};
  std::vector<bool> is_under(model.node_count());
  std::vector<int> nesting(model.node_count());  // Of each node's results.
  for (const GraphId graph : model.graphs()) {
    for (const NodeId node : WithSuppliers(model, rules, graph, AllNodes(model, graph))) {
      int deepest = 0;
      for (size_t i = 0; i < SupplierCount(model, node); ++i) {
        const NodeId supplier = Supplier(model, node, i);
        if (supplier != kNoNode && !rules[supplier].is_back_edge) deepest = std::max(deepest, nesting[Index(supplier)]);
      }
      is_under[Index(node)] = deepest > 0;
      nesting[Index(node)] = deepest + rules[node].nesting;
    }
  }
  return is_under;
}

}  // namespace oplens
