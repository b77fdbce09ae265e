#include "core/cost/parameters.h"

#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/summary/overview.h"

namespace oplens {
namespace {

using enum Obstacle::Kind;

class WeightFinder {
 public:
  WeightFinder(const Model& model, const CostRules& rules, absl::FunctionRef<void(const Weights&)> visit)
      : model_(model),
        rules_(rules),
        visit_(visit),
        sizes_(model),
        counted_(model.constant_count()),
        visited_(model.node_count()),
        entered_(model.graph_count()),
        supplied_(model.value_count()) {
    for (const GraphId graph : model.graphs()) {
      for (const ValueId input : model[model[graph].inputs]) {
        if (input != kNoValue) supplied_[Index(input)] = true;
      }
    }
  }

  void VisitAll(std::span<const NodeId> nodes, uint32_t depth) {
    for (const NodeId node : nodes) Visit(node, depth);
  }

 private:
  void Visit(NodeId node, uint32_t depth) {
    constexpr uint32_t kDeepestCall = 64;
    if (visited_[Index(node)]) return;
    visited_[Index(node)] = true;
    const CostRule& rule = rules_[node];
    if (rule.hides_parameters) Miss({kHidesWeights, node});
    if (rule.is_variable) {
      for (const ValueId handle : model_.outputs(node)) variables_[handle] = node;
    }
    const std::vector<GraphId> bodies = model_.graph_count() > 1 ? BodiesOf(model_, node) : std::vector<GraphId>();
    const bool hands_on = rule.runs == Runs::kOnce && bodies.size() == 1 && !entered_[Index(bodies.front())];
    const std::span<const ValueId> inputs = model_.inputs(node);
    const std::span<const ValueId> formal = hands_on ? model_[model_[bodies[0]].inputs] : std::span<const ValueId>();
    for (uint32_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i] != kNoValue) Read(node, i, i < formal.size() ? formal[i] : kNoValue);
    }
    for (const GraphId body : bodies) {
      if (entered_[Index(body)]) continue;
      if (depth == kDeepestCall) return Miss({kTooLarge, node});
      entered_[Index(body)] = true;
      VisitAll(NodesThatRun(model_, rules_, body), depth + 1);
    }
  }

  // A variable that a call hands on as `parameter` counts for the node that reads it in the function.
  void Read(NodeId node, uint32_t position, ValueId parameter) {
    const ValueId input = model_.inputs(node)[position];
    const Value& value = model_[input];
    if (value.constant != kNoConstant) return ReadConstant(node, position, value.constant);
    if (value.producer == kNoNode && !supplied_[Index(input)] && !value.is_variable && !rules_[node].hides_parameters &&
        ElementCount(model_, value.type) != 0) {
      return Miss({kNoData, node, input});
    }
    const auto variable = variables_.empty() ? variables_.end() : variables_.find(input);
    if (variable == variables_.end()) return;
    const NodeId declaration = variable->second;
    if (parameter != kNoValue) {
      variables_[parameter] = declaration;
    } else if (counted_variables_.insert(declaration).second) {
      ReadVariable(node, declaration);
    }
  }

  void ReadConstant(NodeId node, uint32_t position, ConstantId id) {
    if (counted_[Index(id)]) return;
    counted_[Index(id)] = true;
    const Constant& constant = model_[id];
    const CostRule& rule = rules_[node];
    Amount parameters = ElementCount(model_, constant.type);
    if (const auto packed = std::ranges::find(rule.packed, position, &CostRule::Packed::position);
        packed != rule.packed.end()) {
      parameters = packed->parameters.Of(model_, node, sizes_).count.amount();
    } else if (!rule.knows_macs() && MayBePacked(constant.type)) {
      parameters = Amount::Unknown();
    }
    Weights weights{node, parameters, SizeOf(model_, constant).stored_bytes};
    if (!parameters.is_known() && !rule.hides_parameters) weights.obstacle = Obstacle{kHidesWeights, node};
    visit_(weights);
  }

  // Integers that are too many for a shape or a list of axes may be packed weights, or a program.
  bool MayBePacked(TypeId type) const {
    constexpr uint64_t kMostInShape = 16;
    return IsInteger(model_[type].element) && ElementCount(model_, type) > kMostInShape;
  }

  void ReadVariable(NodeId reader, NodeId declaration) {
    const auto type_in = [&](string_view name) {
      const Attribute* attribute = model_.FindAttribute(declaration, name);
      return attribute && attribute->kind == AttributeKind::kType && !attribute->is_list ? TypeId(attribute->word)
                                                                                         : kUnknownType;
    };
    const std::optional<uint64_t> count = ElementCount(model_, type_in("shape"));
    const uint64_t bits = Info(model_[type_in("dtype")].element).bits;
    const bool has_size = count && bits > 0 && *count <= INT64_MAX / bits;
    Weights weights{reader, count, has_size ? Amount((*count * bits + 7) / 8) : Amount::Unknown(), true};
    if (!count) weights.obstacle = Obstacle{kHidesWeights, declaration};
    visit_(weights);
  }

  void Miss(const Obstacle& obstacle) { visit_({obstacle.node, Amount::Unknown(), 0, false, obstacle}); }

  const Model& model_;
  const CostRules& rules_;
  absl::FunctionRef<void(const Weights&)> visit_;
  OpenSizes sizes_;
  std::vector<bool> counted_;                       // By constant.
  std::vector<bool> visited_;                       // By node.
  std::vector<bool> entered_;                       // By graph.
  std::vector<bool> supplied_;                      // By value: whether it is a graph's input.
  absl::flat_hash_map<ValueId, NodeId> variables_;  // The node that declares what a handle stands for.
  absl::flat_hash_set<NodeId> counted_variables_;
};

}  // namespace

void ForEachWeights(const Model& model, const CostRules& rules, std::span<const NodeId> nodes,
                    absl::FunctionRef<void(const Weights&)> visit) {
  WeightFinder(model, rules, visit).VisitAll(nodes, 0);
}

std::vector<NodeId> NodesThatHoldWeights(const Model& model, const CostRules& rules) {
  std::vector<NodeId> nodes;
  if (!RunsOnDemand(model)) {
    nodes.reserve(model.node_count());
    for (const NodeId node : model.nodes()) nodes.push_back(node);
    return nodes;
  }
  std::vector<ValueId> outputs;
  for (const EntryPoint& entry : EntryPoints(model))
    outputs.insert(outputs.end(), entry.outputs.begin(), entry.outputs.end());
  return NodesThatRun(model, rules, kMainGraph, outputs);
}

}  // namespace oplens
