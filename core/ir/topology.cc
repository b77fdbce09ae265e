#include "core/ir/topology.h"

#include <algorithm>
#include <numeric>

namespace oplens {
namespace {

using Captures = absl::flat_hash_map<NodeId, std::vector<ValueId>>;

Captures FindCaptures(const Model& model) {
  Captures captures;
  for (const GraphId graph : model.graphs()) {
    if (model[graph].parent == kNoNode) continue;
    const auto note = [&](ValueId value) {
      if (value == kNoValue || model[value].graph == graph) return;
      NodeId owner = model[graph].parent;
      while (owner != kNoNode && model[owner].graph != model[value].graph) owner = model[model[owner].graph].parent;
      if (owner != kNoNode) captures[owner].push_back(value);
    };
    for (const NodeId node : model.nodes(graph)) std::ranges::for_each(model.inputs(node), note);
    std::ranges::for_each(model[model[graph].outputs], note);
  }
  for (auto& [node, values] : captures) {
    std::ranges::sort(values);
    values.erase(std::unique(values.begin(), values.end()), values.end());
  }
  return captures;
}

}  // namespace

Topology::Topology(const Model& model)
    : starts_(model.value_count() + 1),
      is_input_(model.value_count()),
      is_output_(model.value_count()),
      captures_(FindCaptures(model)) {
  // A counting sort of (value, consumer). Walking backwards while the ends count down leaves each run ascending.
  std::vector<NodeId> last_consumer;
  const auto for_each_use = [&](auto visit) {
    last_consumer.assign(model.value_count(), kNoNode);
    for (const NodeId node : model.nodes() | std::views::reverse) {
      for (const ValueId value : model.inputs(node)) {
        if (value != kNoValue && std::exchange(last_consumer[Index(value)], node) != node) visit(value, node);
      }
    }
  };
  for_each_use([&](ValueId value, NodeId) { ++starts_[Index(value)]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  consumers_.resize(starts_.back());
  for_each_use([&](ValueId value, NodeId node) { consumers_[--starts_[Index(value)]] = node; });

  const auto mark = [&](Slice<ValueId> values, std::vector<bool>& marks) {
    for (const ValueId value : model[values]) {
      if (value != kNoValue) marks[Index(value)] = true;
    }
  };
  for (const GraphId graph : model.graphs()) {
    mark(model[graph].inputs, is_input_);
    mark(model[graph].outputs, is_output_);
  }
}

std::span<const ValueId> Topology::captures(NodeId node) const {
  const auto found = captures_.find(node);
  return found == captures_.end() ? std::span<const ValueId>() : found->second;
}

std::vector<NodeId> DependencyOrder(const Model& model, GraphId graph) {
  const Slice<Node> run = model[graph].nodes;
  const auto dependency = [&](NodeId node, size_t i) -> std::optional<NodeId> {
    const auto producer = [&](ValueId value) { return value == kNoValue ? kNoNode : model[value].producer; };
    const std::span<const ValueId> inputs = model.inputs(node);
    if (i < inputs.size()) return producer(inputs[i]);
    const std::span<const NodeId> controls = model[model[node].control_inputs];
    i -= inputs.size();
    if (i < controls.size()) return controls[i];
    if (model.graph_count() == 1) return std::nullopt;  // Spares most models the topology.
    const std::span<const ValueId> captures = model.topology().captures(node);
    i -= controls.size();
    if (i < captures.size()) return producer(captures[i]);
    return std::nullopt;
  };

  std::vector<NodeId> order;
  order.reserve(run.count);
  const auto is_in_place = [&](NodeId node) {
    const auto is_ready = [&](ValueId value) {
      return value == kNoValue || model[value].producer == kNoNode || model[value].producer < node;
    };
    return model[node].control_inputs.count == 0 && std::ranges::all_of(model.inputs(node), is_ready);
  };
  if (model.graph_count() == 1 && std::ranges::all_of(model.nodes(graph), is_in_place)) {
    std::ranges::copy(model.nodes(graph), std::back_inserter(order));
    return order;
  }
  std::vector<bool> reached(run.count);
  std::vector<std::pair<NodeId, size_t>> stack;
  const auto reach = [&](NodeId node) {
    const uint32_t position = Index(node) - run.first;
    if (position >= run.count || reached[position]) return;
    reached[position] = true;
    stack.emplace_back(node, 0);
  };
  for (const NodeId root : model.nodes(graph)) {
    reach(root);
    while (!stack.empty()) {
      auto& [node, next] = stack.back();
      if (const std::optional<NodeId> needed = dependency(node, next++)) {
        reach(*needed);
      } else {
        order.push_back(node);
        stack.pop_back();
      }
    }
  }
  return order;
}

}  // namespace oplens
