// Passes for what a compiler does beside choosing its nodes: it fuses some, drops others, or gives up.
#include "core/support/analysis.h"
#include "core/support/facts/neighbours.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// The selected nodes that the backend takes.
std::vector<NodeId> SelectedAndTaken(Analysis& analysis, RuleId rule) {
  const SupportReport& report = analysis.report();
  const auto is_taken = [](const Outcome& outcome) { return outcome.verdict == Verdict::kSupported; };
  if (std::ranges::none_of(report.outcomes(), is_taken)) return {};
  std::vector<NodeId> nodes = analysis.Selected(rule);
  std::erase_if(nodes, [&](NodeId node) { return !is_taken(report.outcome(node)); });
  return nodes;
}

// Accepts a node that `rule` removes from the model. It is too late for an earlier rule that refuses more than the
// node.
void AcceptRemoved(Analysis& analysis, NodeId node, RuleId rule) {
  const auto findings = analysis.report().outcome(node).findings;
  analysis.Accept(node);
  for (const Finding& finding : findings) {
    const bool spreads = analysis.report().profile()[finding.rule].reach != Rule::Reach::kNode;
    if (spreads && finding.rule < rule) analysis.Refuse(node, finding);
  }
}

// The backend never sees a node that leads nowhere, whether or not the rule selects it.
void DropUnusedNodes(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  analysis.pacer().Tick(model.node_count());
  analysis.pruning().DropUnused();
  for (const NodeId node : model.nodes()) {
    if (analysis.pruning().IsDropped(node)) AcceptRemoved(analysis, node, rule);
  }
}

// The backend fuses a selected node with its sole source and its sole reader, unless one of those fails a rule other
// than that it be listed.
void AbsorbNeighbours(Analysis& analysis, RuleId rule) {
  const SupportReport& report = analysis.report();
  const auto can_be_absorbed = [&](const Neighbours& way) {
    const auto is_unlisted = [](const Finding& finding) { return finding.rule == kListedRule; };
    return !way.empty() && std::ranges::all_of(report.outcome(way.back()).findings, is_unlisted);
  };
  for (const NodeId node : SelectedAndTaken(analysis, rule)) {
    const Neighbours before = SoleSource(report.SubjectOf(node));
    const Neighbours after = SoleReader(report.SubjectOf(node));
    if (!can_be_absorbed(before) || !can_be_absorbed(after)) continue;
    for (const NodeId absorbed : before) AcceptRemoved(analysis, absorbed, rule);
    for (const NodeId absorbed : after) AcceptRemoved(analysis, absorbed, rule);
  }
}

// The backend reads only the first input of a selected node that it takes. What is computed just for the other inputs
// is then dropped, and so needs no fallback.
void DropUnreadInputs(Analysis& analysis, RuleId rule) {
  const std::vector<NodeId> selected = SelectedAndTaken(analysis, rule);
  if (selected.empty()) return;
  analysis.pruning().KeepFirstInputs(selected);
  DropUnusedNodes(analysis, rule);
}

// For a limit that the backend meets only after it has taken a node. With "refuses", the failure reaches further.
void RefuseIfTaken(Analysis& analysis, RuleId rule) {
  const Verdict verdict = analysis.report().profile()[rule].otherwise;
  for (const NodeId node : SelectedAndTaken(analysis, rule)) analysis.Refuse(node, {rule, verdict});
}

// Refuses every node, selected or not, that reads a tensor which gets its elements from nowhere. As a test of each
// input, this would add half to the time that a large model takes.
void RefuseUnwrittenInputs(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  analysis.pacer().Tick(model.node_count());
  std::vector<bool> is_fed(model.value_count());
  for (const GraphId graph : model.graphs()) {
    for (const ValueId input : model[model[graph].inputs]) {
      if (input != kNoValue) is_fed[Index(input)] = true;
    }
  }
  const auto is_unwritten = [&](ValueId input) {
    if (input == kNoValue || is_fed[Index(input)]) return false;
    const Value& value = model[input];
    return value.producer == kNoNode && value.constant == kNoConstant && !value.is_variable;
  };
  const Verdict verdict = analysis.report().profile()[rule].otherwise;
  for (const NodeId node : model.nodes()) {
    if (std::ranges::any_of(model.inputs(node), is_unwritten)) analysis.Refuse(node, {rule, verdict});
  }
}

constexpr Pass kPasses[] = {
    {"absorb_neighbours", AbsorbNeighbours},
    {"drop_unread_inputs", DropUnreadInputs},
    {"drop_unused_nodes", DropUnusedNodes},
    {"refuse_if_taken", RefuseIfTaken},
    {"refuse_unwritten_inputs", RefuseUnwrittenInputs},
};

}  // namespace

std::span<const Pass> NpuPasses() { return kPasses; }

}  // namespace oplens
