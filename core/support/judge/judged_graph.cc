#include "core/support/judge/judged_graph.h"

namespace oplens {

Subject JudgedGraph::SubjectOf(NodeId node) const {
  return {.model = *model, .profile = *profile, .node = node, .folds = folds, .is_question = is_question};
}

void JudgedGraph::AddMissingPlans() {
  for (const OpId op : IdRange<OpId>(plans->size(), model->op_count()))
    plans->emplace_back(*profile, *model, (*model)[op]);
}

std::vector<NodeId> Select(const JudgedGraph& graph, const Selector& selector, WorkMeter& meter) {
  const Model& model = *graph.model;
  std::vector<uint8_t> has_op;
  for (const OpId op : model.ops()) has_op.push_back(graph.plan(op).IsIn(selector));
  std::vector<NodeId> nodes;
  if (std::ranges::count(has_op, true) == 0) return nodes;
  FingerprintCache<Truth> cache(graph, meter);
  const auto test = [&](Evaluator& evaluator) { return evaluator.When(selector.when); };
  // Most selectors find nothing, which one node of each kind is enough to show.
  const auto rules_out_its_kind = [&](NodeId sample) {
    meter.Tick();
    if (!has_op[Index(model[sample].op)]) return true;
    const Truth& holds = cache.Of(sample, test);
    return holds != Truth::kTrue && cache.IsShared(holds);
  };
  if (!selector.when.empty() && std::ranges::all_of(graph.fingerprints().samples, rules_out_its_kind)) return nodes;
  meter.Tick(model.node_count());
  for (const NodeId node : model.nodes()) {
    if (has_op[Index(model[node].op)] && (selector.when.empty() || cache.Of(node, test) == Truth::kTrue)) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

bool IsInForce(const JudgedGraph& graph, const Rule& rule, WorkMeter& meter) {
  return !rule.if_any || !Select(graph, *rule.if_any, meter).empty();
}

}  // namespace oplens
