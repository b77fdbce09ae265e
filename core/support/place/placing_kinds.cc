// The ways in which one node's placement depends on others'.
#include "core/ir/bodies.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/support/place/placer.h"
#include "core/support/place/schedule.h"

namespace oplens {
namespace {

std::vector<NodeId> Consumers(const Model& model, NodeId node) {
  std::vector<NodeId> consumers;
  for (const ValueId output : model.outputs(node)) {
    if (output != kNoValue) std::ranges::copy(model.topology().consumers(output), std::back_inserter(consumers));
  }
  return consumers;
}

std::vector<NodeId> Producers(const Model& model, NodeId node) {
  std::vector<NodeId> producers;
  for (const ValueId input : model.inputs(node)) {
    if (input != kNoValue && model[input].producer != kNoNode) producers.push_back(model[input].producer);
  }
  return producers;
}

template <std::vector<NodeId> (*Neighbours)(const Model&, NodeId)>
void Follow(Placer& placer, RuleId rule) {
  for (const NodeId node : placer.Select(rule)) {
    const std::vector<NodeId> neighbours = Neighbours(placer.model(), node);
    const auto worst = std::ranges::max_element(neighbours, {}, [&](NodeId other) { return placer.claim(other); });
    if (worst != neighbours.end() && placer.claim(*worst) != Verdict::kSupported) {
      placer.Refuse(node, rule, placer.claim(*worst), *worst);
    }
  }
}

void FollowAnyConsumer(Placer& placer, RuleId rule) {
  for (const NodeId node : placer.Select(rule)) {
    Verdict best = Verdict::kUnsupported;
    for (const NodeId consumer : Consumers(placer.model(), node)) best = std::min(best, placer.claim(consumer));
    if (best != Verdict::kSupported) placer.Refuse(node, rule, best);
  }
}

void FollowGraph(Placer& placer, RuleId rule) {
  const Model& model = placer.model();
  std::vector<Verdict> worst(model.graph_count(), Verdict::kSupported);
  for (const NodeId node : model.nodes()) {
    Verdict& of_graph = worst[Index(model[node].graph)];
    of_graph = std::max(of_graph, placer.claim(node));
  }
  for (const NodeId node : placer.Select(rule)) {
    const Verdict verdict = worst[Index(model[node].graph)];
    if (verdict > placer.claim(node)) placer.Refuse(node, rule, verdict);
  }
}

void KeepLargestPartitions(Placer& placer, RuleId rule) {
  const auto is_taken = [&](NodeId node) { return placer.claim(node) == Verdict::kSupported; };
  for (const GraphId graph : placer.model().graphs()) {
    if (std::ranges::all_of(placer.model().nodes(graph), is_taken)) continue;  // It is one partition.
    const Schedule schedule(placer.placement(), graph);
    std::vector<uint8_t> kept = schedule.Taken(placer.placement());
    schedule.KeepLargest(placer.profile()[rule].keep, kept);
    // One node that may or may not be taken may join any two partitions.
    const bool is_certain = std::ranges::none_of(placer.model().nodes(graph),
                                                 [&](NodeId node) { return placer.claim(node) == Verdict::kUnknown; });
    for (uint32_t step = 0; step < schedule.size(); ++step) {
      if (kept[step] || placer.claim(schedule.node(step)) != Verdict::kSupported) continue;
      placer.Refuse(schedule.node(step), rule, is_certain ? Verdict::kUnsupported : Verdict::kUnknown);
    }
  }
}

// Whether it could be a shape, or a part of one. A longer result, such as a range of positions, is data.
bool HasSizeOfShape(const Model& model, ValueId value) {
  constexpr uint64_t kMostElements = 100;
  return ElementCount(model, model[value].type).value_or(kMostElements + 1) <= kMostElements;
}

// The sizes of tensors are known on the CPU, so a refused node that reads only sizes fetches nothing from the device.
void NameShapeArithmetic(Placer& placer, RuleId rule) {
  const Model& model = placer.model();
  std::vector<bool> is_size(model.value_count());
  std::vector<bool> is_arithmetic(model.node_count());
  const auto holds_sizes = [&](ValueId value) { return value != kNoValue && is_size[Index(value)]; };
  const auto is_at_hand = [&](ValueId value) {
    return value == kNoValue || is_size[Index(value)] || model[value].constant != kNoConstant;
  };
  const auto is_on_cpu = [&](ValueId value) {
    return value == kNoValue || model[value].producer == kNoNode ||
           placer.claim(model[value].producer) == Verdict::kUnsupported;
  };
  for (const GraphId graph : model.graphs()) {
    for (const NodeId node : DependencyOrder(model, graph)) {
      const std::span<const ValueId> inputs = model.inputs(node);
      const std::span<const ValueId> outputs = model.outputs(node);
      const bool measures = IsInClass(model, node, "shape");
      const bool computes = placer.claim(node) == Verdict::kUnsupported && std::ranges::any_of(inputs, holds_sizes) &&
                            std::ranges::all_of(inputs, is_at_hand) && BodiesOf(model, node).empty();
      for (const ValueId output : outputs) {
        if (output != kNoValue) is_size[Index(output)] = measures || (computes && HasSizeOfShape(model, output));
      }
      // To measure a tensor on the CPU, the runtime would first copy all of it there.
      is_arithmetic[Index(node)] =
          std::ranges::any_of(outputs, holds_sizes) &&
          std::ranges::all_of(inputs, [&](ValueId input) { return is_at_hand(input) || is_on_cpu(input); });
    }
  }
  for (const NodeId node : placer.Select(rule)) {
    if (is_arithmetic[Index(node)] && placer.claim(node) == Verdict::kUnsupported) placer.Restate(node, rule);
  }
}

}  // namespace

std::span<const PlacingKind> PlacingKinds() {
  using enum PlacingKind::Stage;
  static constexpr PlacingKind kKinds[] = {
      {"follow_consumers", kNeighbours, Follow<Consumers>},
      {"follow_producers", kNeighbours, Follow<Producers>},
      {"follow_any_consumer", kNeighbours, FollowAnyConsumer},
      {"shape_arithmetic", kNeighbours, NameShapeArithmetic, true},
      {"follow_graph", kRegions, FollowGraph},
      {"largest_partitions", kPartitions, KeepLargestPartitions},
  };
  return kKinds;
}

}  // namespace oplens
