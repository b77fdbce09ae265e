#include "core/cost/cost.h"

#include "core/cost/mac_rule.h"
#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/summary/overview.h"

namespace oplens {
namespace {

class MacCounter {
 public:
  explicit MacCounter(const Model& model) : model_(model), graphs_(model.graph_count()) {
    rules_.reserve(model.op_count());
    for (const OpId op : model.ops()) rules_.emplace_back(model[op].schema);
  }

  const MacRule& rule(NodeId node) const { return rules_[Index(model_[node].op)]; }

  Amount Of(NodeId node, uint32_t depth = 0) {
    if (const GraphId body = model_.op(node).body; body != kNoGraph) return Of(body, depth + 1);
    Amount macs = model_[node].gap == kEmptyString ? rule(node).Of(model_, node) : Amount::Unknown();
    if (model_.graph_count() == 1) return macs;
    for (const GraphId graph : BodiesOf(model_, node)) {
      // How often a branch or a loop runs is not known, which matters unless it does no multiplying.
      const Amount inner = Of(graph, depth + 1);
      macs += rule(node).is_call() || inner == Amount(0) ? inner : Amount::Unknown();
    }
    return macs;
  }

  Amount Of(GraphId graph, uint32_t depth = 0) {
    constexpr uint32_t kDeepestCall = 64;
    if (depth > kDeepestCall) return Amount::Unknown();
    std::optional<Amount>& total = graphs_[Index(graph)];
    if (total) return *total;
    total = Amount::Unknown();  // What a graph that calls itself finds.
    Amount sum;
    for (const NodeId node : model_.nodes(graph)) sum += Of(node, depth);
    return *(total = sum);
  }

 private:
  const Model& model_;
  std::vector<MacRule> rules_;
  std::vector<std::optional<Amount>> graphs_;
};

// Calls `visit(node, constant)` for each constant with the first node that reads it.
template <typename Visit>
void ForEachFirstRead(const Model& model, Visit visit) {
  std::vector<bool> counted(model.constant_count());
  for (const NodeId node : model.nodes()) {
    for (const ValueId input : model.inputs(node)) {
      const ConstantId constant = input == kNoValue ? kNoConstant : model[input].constant;
      if (constant == kNoConstant || counted[Index(constant)]) continue;
      counted[Index(constant)] = true;
      visit(node, model[constant]);
    }
  }
}

// A value lives from its producer to its last reader. Inputs live from the start, outputs to the end, and variables
// throughout.
Amount PeakActivationBytes(const Model& model) {
  std::vector<Amount> type_bytes;
  for (const TypeId type : IdRange<TypeId>(0, model.type_count())) type_bytes.emplace_back(DenseBytes(model, type));
  std::vector<bool> is_live(model.value_count());
  Amount live;
  uint64_t peak = 0;
  uint32_t awaited = 0;  // Live values whose producer is still to be reached.
  const auto is_activation = [&](ValueId value) { return value != kNoValue && model[value].constant == kNoConstant; };
  const auto revive = [&](ValueId value) {
    if (!is_activation(value) || is_live[Index(value)]) return;
    is_live[Index(value)] = true;
    awaited += model[value].producer != kNoNode && !model[value].is_variable;
    live += type_bytes[Index(model[value].type)];
  };

  // Backwards, a value appears at its last reader and disappears at its producer.
  std::ranges::for_each(model[model[kMainGraph].outputs], revive);
  for (const ValueId value : model.values()) {
    if (model[value].is_variable && model[value].graph == kMainGraph) revive(value);
  }
  for (const NodeId node : model.nodes(kMainGraph) | std::views::reverse) {
    std::ranges::for_each(model.inputs(node), revive);
    std::ranges::for_each(model.outputs(node), revive);
    if (model.graph_count() > 1) std::ranges::for_each(model.topology().captures(node), revive);
    if (!live.is_known()) return live;
    peak = std::max(peak, *live.value());
    for (const ValueId output : model.outputs(node)) {
      if (!is_activation(output) || model[output].is_variable || !is_live[Index(output)]) continue;
      is_live[Index(output)] = false;
      --awaited;
      live = *live.value() - *type_bytes[Index(model[output].type)].value();
    }
  }
  // What is still live must come from outside; otherwise the file's order is not one that can run.
  if (awaited > 0) return Amount::Unknown();
  return live.is_known() ? Amount(std::max(peak, *live.value())) : live;
}

// Whether the main graph runs other graphs, whose values the peak of its own would leave out.
bool RunsOtherGraphs(const Model& model) {
  return model.graph_count() > 1 &&
         std::ranges::any_of(model.nodes(kMainGraph), [&](NodeId node) { return !BodiesOf(model, node).empty(); });
}

}  // namespace

std::vector<Cost> NodeCosts(const Model& model) {
  std::vector<Cost> costs(model.node_count());
  MacCounter macs(model);
  for (const NodeId node : model.nodes()) {
    Cost& cost = costs[Index(node)];
    cost.macs = macs.Of(node);
    if (macs.rule(node).has_outside_parameters()) cost.parameters = Amount::Unknown();
  }
  ForEachFirstRead(model, [&](NodeId node, const Constant& constant) {
    costs[Index(node)] += {ElementCount(model, constant.type), SizeOf(model, constant).stored_bytes};
  });
  return costs;
}

ModelCost::ModelCost(const Model& model)
    : peak_activation_bytes(RunsOtherGraphs(model) ? Amount::Unknown() : PeakActivationBytes(model)) {
  macs = MacCounter(model).Of(kMainGraph);
  ForEachFirstRead(model, [&](NodeId, const Constant& constant) { parameters += ElementCount(model, constant.type); });
  if (HasOutsideParameters(model)) parameters = Amount::Unknown();
}

}  // namespace oplens
