// Passes for what a compiler does beside choosing its nodes: it fuses some, drops others, or gives up.
#include "core/support/analysis.h"
#include "core/support/facts/neighbours.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// For each node, whether it leads to a graph's output or to a node without outputs. Of the nodes `first_input_only`,
// which are ascending, no way leads through another input.
std::vector<bool> FindNeeded(Analysis& analysis, std::span<const NodeId> first_input_only = {}) {
  const Model& model = analysis.report().model();
  analysis.pacer().Tick(model.node_count());
  std::vector<bool> is_needed(model.node_count());
  std::vector<NodeId> pending;
  const auto need = [&](NodeId node) {
    if (node == kNoNode || is_needed[Index(node)]) return;
    is_needed[Index(node)] = true;
    pending.push_back(node);
  };
  const auto need_producers = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) need(value == kNoValue ? kNoNode : model[value].producer);
  };
  for (const GraphId graph : model.graphs()) need_producers(model[model[graph].outputs]);
  for (const NodeId node : model.nodes()) {
    // No edge leads to a node that writes a tensor after its producer.
    const auto overwrites = [&](ValueId output) { return output != kNoValue && model[output].producer != node; };
    if (model.outputs(node).empty() || std::ranges::any_of(model.outputs(node), overwrites)) need(node);
  }
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    const std::span<const ValueId> inputs = model.inputs(node);
    need_producers(!inputs.empty() && std::ranges::binary_search(first_input_only, node) ? inputs.first(1) : inputs);
  }
  return is_needed;
}

// The selected nodes that the backend takes, and that lead somewhere.
std::vector<NodeId> SelectedAndTaken(Analysis& analysis, RuleId rule) {
  const SupportReport& report = analysis.report();
  const auto is_taken = [](const Outcome& outcome) { return outcome.verdict == Verdict::kSupported; };
  if (std::ranges::none_of(report.outcomes(), is_taken)) return {};
  std::vector<NodeId> nodes = analysis.Selected(rule);
  std::erase_if(nodes, [&](NodeId node) { return !is_taken(report.outcome(node)); });
  if (nodes.empty()) return {};
  const std::vector<bool> is_needed = FindNeeded(analysis);
  std::erase_if(nodes, [&](NodeId node) { return !is_needed[Index(node)]; });
  return nodes;
}

// Accepts a node that `rule` removes from the model. It is too late for an earlier rule that refuses more than the
// node.
void Drop(Analysis& analysis, NodeId node, RuleId rule) {
  const auto findings = analysis.report().outcome(node).findings;
  analysis.Accept(node);
  for (const Finding& finding : findings) {
    const bool spreads = analysis.report().profile()[finding.rule].reach != Rule::Reach::kNode;
    if (spreads && finding.rule < rule) analysis.Refuse(node, finding);
  }
}

void DropAllBut(Analysis& analysis, const std::vector<bool>& is_needed, RuleId rule) {
  for (const NodeId node : analysis.report().model().nodes()) {
    if (!is_needed[Index(node)]) Drop(analysis, node, rule);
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
    for (const NodeId absorbed : before) Drop(analysis, absorbed, rule);
    for (const NodeId absorbed : after) Drop(analysis, absorbed, rule);
  }
}

// The backend never sees a node that leads nowhere, whether or not the rule selects it.
void DropUnusedNodes(Analysis& analysis, RuleId rule) { DropAllBut(analysis, FindNeeded(analysis), rule); }

// The backend reads only the first input of a selected node that it takes. What is computed just for the other inputs
// is then dropped, and so needs no fallback.
void DropUnreadInputs(Analysis& analysis, RuleId rule) {
  const std::vector<NodeId> selected = SelectedAndTaken(analysis, rule);
  if (!selected.empty()) DropAllBut(analysis, FindNeeded(analysis, selected), rule);
}

// For a limit that the backend meets only after it has taken a node. With "refuses", the failure reaches further.
void RefuseIfTaken(Analysis& analysis, RuleId rule) {
  const Verdict verdict = analysis.report().profile()[rule].otherwise;
  for (const NodeId node : SelectedAndTaken(analysis, rule)) analysis.Refuse(node, {rule, verdict});
}

constexpr Pass kPasses[] = {
    {"absorb_neighbours", AbsorbNeighbours},
    {"drop_unread_inputs", DropUnreadInputs},
    {"drop_unused_nodes", DropUnusedNodes},
    {"refuse_if_taken", RefuseIfTaken},
};

}  // namespace

std::span<const Pass> NpuPasses() { return kPasses; }

}  // namespace oplens
