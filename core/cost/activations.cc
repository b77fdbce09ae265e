#include "core/cost/activations.h"
#include "core/compiled/compiled.h"

#include <absl/numeric/int128.h>

#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"

namespace oplens {
namespace {

using enum Obstacle::Kind;

// Sums of sizes of 63 bits each cannot overflow this.
using Bytes = absl::uint128;

class PeakFinder {
 public:
  PeakFinder(const Model& model, const CostRules& rules)
      : model_(model),
        rules_(rules),
        weights_(model, rules),
        computes_unread_(!RunsOnDemand(model)),
        is_input_(model.value_count()),
        is_live_(model.value_count()),
        is_running_(model.graph_count()),
        budget_(kVisitsForAnyModel + kVisitsPerNode * model.node_count()) {
    for (const TypeId type : IdRange<TypeId>(0, model.type_count())) type_bytes_.push_back(DenseBytes(model, type));
    for (const GraphId graph : model.graphs()) {
      for (const ValueId input : model[model[graph].inputs]) {
        if (input != kNoValue) is_input_[Index(input)] = true;
      }
    }
  }

  ActivationPeak Find(const EntryPoint& entry, std::span<const NodeId> nodes) {
    std::vector<ValueId> lasting = entry.outputs;
    for (const ValueId value : model_.values()) {
      if (model_[value].is_variable && model_[value].graph == entry.graph) lasting.push_back(value);
    }
    const Bytes peak = Peak(entry.graph, nodes, lasting, 0);
    if (peak > INT64_MAX) return {Amount::Unknown(), Obstacle{kTooLarge}};
    if (!obstacle_) return {static_cast<uint64_t>(peak)};
    return {Amount::AtLeast(bounds_ ? static_cast<uint64_t>(peak) : 0), obstacle_};
  }

 private:
  // A function is visited once for each call, and calls within calls multiply.
  static constexpr uint64_t kVisitsForAnyModel = 500'000;
  static constexpr uint64_t kVisitsPerNode = 16;
  static constexpr uint32_t kDeepestCall = 64;

  // The walk goes backwards, so the last obstacle that it notes is the first of the run.
  void Note(const Obstacle& obstacle) { obstacle_ = obstacle; }

  uint64_t SizeOf(ValueId value) const { return type_bytes_[Index(model_[value].type)].value_or(0); }

  // Returns the bytes that it adds. The inputs of a function that is called are its caller's to count.
  [[gnu::always_inline]] uint64_t Revive(NodeId node, ValueId value, uint32_t depth) {
    if (!weights_.IsActivation(value) || is_live_[Index(value)] || (depth > 0 && is_input_[Index(value)])) return 0;
    const Value& record = model_[value];
    const std::optional<uint64_t> bytes = type_bytes_[Index(record.type)];
    if (record.producer == kNoNode && !is_input_[Index(value)] && !record.is_variable) {
      // It may be a kernel's scratch memory, or weights that were stripped.
      if (bytes != 0) Note({kNoData, node, value});
      return 0;
    }
    if (!bytes) {
      const bool is_sized = Info(model_[record.type].element).bits > 0;
      Note({is_sized || record.type == kUnknownType ? kShape : kElementSize, node, value});
    }
    is_live_[Index(value)] = true;
    if (record.producer != kNoNode && !record.is_variable) ++awaited_;
    return bytes.value_or(0);
  }

  Bytes PeakInside(NodeId node, uint32_t depth) {
    const std::vector<GraphId> bodies = BodiesOf(model_, node);
    if (bodies.empty()) return 0;
    const GraphId body = bodies.front();
    if (rules_[node].runs != Runs::kOnce) {
      Note({kRunsGraphs, node});
      return 0;
    }
    if (is_running_[Index(body)] || depth == kDeepestCall || budget_ <= model_[body].nodes.count) {
      Note({kTooLarge, node});
      return 0;
    }
    budget_ -= model_[body].nodes.count + 1;
    weights_.Enter(node, body);
    return Peak(body, NodesThatRun(model_, rules_, body), model_[model_[body].outputs], depth + 1);
  }

  Bytes Peak(GraphId graph, std::span<const NodeId> nodes, std::span<const ValueId> lasting, uint32_t depth) {
    is_running_[Index(graph)] = true;
    if (makes_weights_) std::ranges::for_each(nodes, [&](NodeId node) { weights_.Visit(node); });
    const uint64_t awaited_before = awaited_;
    Bytes live = 0;
    for (const ValueId value : lasting) live += Revive(kNoNode, value, depth);
    Bytes peak = live;
    for (const NodeId node : nodes | std::views::reverse) {
      Bytes results = 0;
      for (const ValueId output : model_.outputs(node)) {
        if (computes_unread_) live += Revive(node, output, depth);
        if (output != kNoValue && is_live_[Index(output)] && !model_[output].is_variable) results += SizeOf(output);
      }
      const Bytes inside = model_.graph_count() > 1 ? PeakInside(node, depth) : 0;
      for (const ValueId input : model_.inputs(node)) live += Revive(node, input, depth);
      if (model_.graph_count() > 1) {
        for (const ValueId captured : model_.topology().captures(node)) live += Revive(node, captured, depth);
      }
      peak = std::max(peak, live - results + std::max(results, inside));
      live -= results;
      for (const ValueId output : model_.outputs(node)) {
        if (output == kNoValue || !is_live_[Index(output)] || model_[output].is_variable) continue;
        is_live_[Index(output)] = false;
        --awaited_;
      }
      if (is_opaque_[Index(model_[node].op)]) Note({kNoRule, node});  // It has activations of its own.
      if (rules_[node].nesting != 0) Spoil({kUnderFlow, node});
    }
    if (awaited_ > awaited_before) CheckOrder(nodes);
    is_running_[Index(graph)] = false;
    return peak;
  }

  // What is still live at the start must come from outside.
  void CheckOrder(std::span<const NodeId> nodes) {
    for (const NodeId node : nodes) {
      for (const ValueId input : model_.inputs(node)) {
        if (!bounds_) return;
        if (input == kNoValue || !is_live_[Index(input)]) continue;
        if (model_[input].producer != kNoNode && !model_[input].is_variable) Spoil({kOrder, node, input});
      }
    }
  }

  void Spoil(const Obstacle& obstacle) {
    Note(obstacle);
    bounds_ = false;
  }

  const Model& model_;
  const CostRules& rules_;
  const std::vector<bool> is_opaque_ = OpaqueOps(model_);
  const bool makes_weights_ =
      std::ranges::any_of(rules_.all(), [](const CostRule& rule) { return rule.is_variable || rule.passes_weights; });
  WeightTracker weights_;
  const bool computes_unread_;  // Whether results that nothing reads take memory.
  std::vector<std::optional<uint64_t>> type_bytes_;
  std::vector<uint8_t> is_input_;
  std::vector<uint8_t> is_live_;
  std::vector<bool> is_running_;
  uint64_t budget_;
  uint64_t awaited_ = 0;  // Live values whose producer is still to be reached.
  std::optional<Obstacle> obstacle_;
  bool bounds_ = true;  // Whether the peak of what could be counted is a lower bound.
};

}  // namespace

WeightTracker::WeightTracker(const Model& model, const CostRules& rules)
    : model_(model), rules_(rules), is_weight_(model.value_count()) {}

void WeightTracker::Visit(NodeId node) {
  const CostRule& rule = rules_[node];
  if (!rule.is_variable && !rule.passes_weights) return;
  const std::span<const ValueId> inputs = model_.inputs(node);
  const bool is_weight =
      rule.is_variable || (!inputs.empty() && std::ranges::none_of(inputs, [&](ValueId v) { return IsActivation(v); }));
  for (const ValueId output : model_.outputs(node)) {
    if (output != kNoValue) is_weight_[Index(output)] = is_weight;
  }
}

void WeightTracker::Enter(NodeId call, GraphId function) {
  const std::span<const ValueId> arguments = model_.inputs(call), formal = model_[model_[function].inputs];
  for (size_t i = 0; i < std::min(formal.size(), arguments.size()); ++i) {
    if (formal[i] != kNoValue) is_weight_[Index(formal[i])] = !IsActivation(arguments[i]);
  }
}

ActivationPeak PeakActivations(const Model& model, const CostRules& rules, const EntryPoint& entry,
                               std::span<const NodeId> nodes) {
  return PeakFinder(model, rules).Find(entry, nodes);
}

}  // namespace oplens
