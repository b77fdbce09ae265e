#include "core/cost/cost.h"

#include "core/base/alongside.h"
#include "core/cost/activations.h"
#include "core/cost/parameters.h"

namespace oplens {
namespace {

// One gap for the unknown shapes, and one for each other kind of obstacle and op.
std::vector<CostGap> Summarize(const Model& model, std::span<const Obstacle> obstacles,
                               std::span<const ValueId> inputs) {
  constexpr size_t kMostGaps = 16;
  std::vector<CostGap> gaps;
  absl::flat_hash_map<std::pair<Obstacle::Kind, OpId>, size_t> positions;
  for (const Obstacle& obstacle : obstacles) {
    const bool by_op = obstacle.kind != Obstacle::Kind::kShape && obstacle.node != kNoNode;
    const auto [entry, is_new] =
        positions.try_emplace({obstacle.kind, by_op ? model[obstacle.node].op : OpId{}}, gaps.size());
    if (is_new && gaps.size() < kMostGaps) {
      gaps.push_back(Explain(model, obstacle, inputs, true));
    } else if (entry->second < gaps.size()) {
      ++gaps[entry->second].count;
    }
  }
  return gaps;
}

// Returns the bytes of the variables.
Amount CountParameters(const Model& model, const CostRules& rules, std::span<const NodeId> nodes, RunCost& cost) {
  Amount variable_bytes;
  std::vector<Obstacle> obstacles;
  cost.parameters = 0;
  ForEachWeights(model, rules, nodes, [&](const Weights& weights) {
    cost.parameters += weights.parameters;
    if (weights.is_variable) variable_bytes += weights.bytes;
    if (weights.obstacle) obstacles.push_back(*weights.obstacle);
  });
  if (!cost.parameters.is_known() && obstacles.empty()) obstacles.push_back({Obstacle::Kind::kTooLarge});
  cost.gaps.parameters = Summarize(model, obstacles, {});
  return variable_bytes;
}

RunCost CostOfRun(const Model& model, MacCounter& counter, const EntryPoint& entry, std::span<const NodeId> nodes,
                  Amount& variable_bytes) {
  auto finding_peak = Alongside(nodes.size(), [&] { return PeakActivations(model, counter.rules(), entry, nodes); });
  RunCost cost{.signature = entry.signature,
               .macs = counter.Of(nodes),
               .how_to_fix_shapes = HowToFixShapes(model, entry.inputs)};
  variable_bytes = CountParameters(model, counter.rules(), nodes, cost);
  const ActivationPeak peak = finding_peak.get();
  cost.peak_activation_bytes = peak.bytes;
  // What is left without the open inputs, and all that follows them, is too little to be worth telling.
  if (!peak.bytes.is_known() && !cost.how_to_fix_shapes.empty()) cost.peak_activation_bytes = Amount::Unknown();
  if (peak.obstacle) cost.gaps.activations.push_back(Explain(model, *peak.obstacle, entry.inputs, false));
  if (!cost.macs.is_known()) {
    std::vector<Obstacle> obstacles = counter.Obstacles(nodes);
    if (obstacles.empty()) obstacles.push_back({Obstacle::Kind::kTooLarge});
    cost.gaps.macs = Summarize(model, obstacles, entry.inputs);
  }
  return cost;
}

RunCost Uncounted(const EntryPoint& entry) {
  const std::vector<CostGap> gaps = {{.reason = "the model has too many signatures to count them all"}};
  return {entry.signature, Amount::Unknown(), Formula::Unknown(), Amount::Unknown(), {gaps, gaps, gaps}};
}

}  // namespace

NodeCosts::NodeCosts(const Model& model) : nodes_(model.node_count()) {
  MacCounter counter(model);
  const CostRules& rules = counter.rules();
  for (const NodeId node : model.nodes()) nodes_[Index(node)].macs = counter.Of(node);
  ForEachWeights(model, rules, NodesThatHoldWeights(model, rules), [&](const Weights& weights) {
    nodes_[Index(weights.reader)] += {weights.parameters, weights.bytes};
    if (weights.obstacle) parameter_obstacles_.try_emplace(weights.reader, *weights.obstacle);
  });
  const EntryPoint entry = EntryPoints(model).front();
  model_macs_ = counter.Of(NodesThatRun(model, rules, entry.graph, entry.outputs));
}

CostGaps NodeCosts::GapsOf(const Model& model, NodeId node) const {
  CostGaps gaps;
  if (const auto found = parameter_obstacles_.find(node); found != parameter_obstacles_.end()) {
    gaps.parameters = Summarize(model, {&found->second, 1}, {});
  }
  if (!(*this)[node].macs.is_known()) {
    gaps.macs = Summarize(model, MacCounter(model).Obstacles({&node, 1}), EntryPoints(model).front().inputs);
  }
  return gaps;
}

ModelCost::ModelCost(const Model& model) {
  constexpr size_t kMostRuns = 256;  // Each takes time in the size of the whole model.
  MacCounter counter(model);
  const std::vector<EntryPoint> entries = EntryPoints(model);
  for (const EntryPoint& entry : entries) {
    if (runs.size() >= kMostRuns) {
      runs.push_back(Uncounted(entry));
      continue;
    }
    const std::vector<NodeId> nodes = NodesThatRun(model, counter.rules(), entry.graph, entry.outputs);
    runs.push_back(CostOfRun(model, counter, entry, nodes, variable_bytes));
  }
  whole = runs.front();
  if (entries.size() == 1 && model.graph_count() == 1) return;
  variable_bytes = CountParameters(model, counter.rules(), NodesThatHoldWeights(model, counter.rules()), whole);
  if (entries.size() == 1) runs.front() = whole;
}

}  // namespace oplens
