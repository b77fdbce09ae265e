// Passes that tie a node's placement to its neighbours'.
#include "core/ir/topology.h"
#include "core/support/analysis.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// Makes each selected node fall with any of its `neighbours`. Goes by the verdicts before the pass, so it is not
// passed on from one selected node to the next.
template <typename ForEachNeighbour>
void Follow(Analysis& analysis, RuleId rule, ForEachNeighbour for_each_neighbour) {
  const SupportReport& report = analysis.report();
  std::vector<std::tuple<NodeId, NodeId, Verdict>> refusals;
  for (const NodeId node : analysis.Selected(rule)) {
    NodeId culprit = kNoNode;
    Verdict worst = Verdict::kSupported;
    for_each_neighbour(node, [&](NodeId neighbour) {
      if (neighbour == kNoNode || report.verdict(neighbour) <= worst) return;
      culprit = neighbour;
      worst = report.verdict(neighbour);
    });
    if (culprit != kNoNode) refusals.emplace_back(node, culprit, std::min(worst, report.profile()[rule].otherwise));
  }
  for (const auto& [node, culprit, verdict] : refusals) analysis.Refuse(node, {rule, verdict}, culprit);
}

void FollowConsumers(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  Follow(analysis, rule, [&](NodeId node, const auto& visit) {
    for (const ValueId output : model.outputs(node)) {
      if (output != kNoValue) std::ranges::for_each(model.topology().consumers(output), visit);
    }
  });
}

void FollowProducers(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  Follow(analysis, rule, [&](NodeId node, const auto& visit) {
    for (const ValueId input : model.inputs(node)) {
      if (input != kNoValue) visit(model[input].producer);
    }
  });
}

void FollowAnyConsumer(Analysis& analysis, RuleId rule) {
  const SupportReport& report = analysis.report();
  const Model& model = report.model();
  for (const NodeId node : analysis.Selected(rule)) {
    Verdict best = report.profile()[rule].otherwise;
    for (const ValueId output : model.outputs(node)) {
      if (output == kNoValue) continue;
      for (const NodeId consumer : model.topology().consumers(output)) best = std::min(best, report.verdict(consumer));
    }
    if (best != Verdict::kSupported) analysis.Refuse(node, {rule, best});
  }
}

constexpr Pass kPasses[] = {
    {"follow_any_consumer", FollowAnyConsumer},
    {"follow_consumers", FollowConsumers},
    {"follow_producers", FollowProducers},
};

}  // namespace

std::span<const Pass> PlacementPasses() { return kPasses; }

}  // namespace oplens
