#include "core/support/analysis.h"

#include <map>

#include "core/support/load_profile.h"
#include "core/support/pass.h"
#include "core/support/signature.h"

namespace oplens {
namespace {

// What holds for all nodes of one signature.
struct SharedJudgement {
  OutcomeId outcome;
  uint8_t folds;
  bool is_unique;
  std::vector<RuleId> deferred;
};

// For each graph, the nodes that run it.
std::vector<std::vector<NodeId>> FindCallers(const Model& model) {
  std::vector<std::vector<NodeId>> callers(model.graph_count());
  for (const NodeId node : model.nodes()) {
    if (model.op(node).body != kNoGraph) callers[Index(model.op(node).body)].push_back(node);
    for (const Attribute& attribute : model[model[node].attributes]) {
      if (attribute.kind != AttributeKind::kGraph) continue;
      for (const Word graph : model.items(attribute)) {
        if (GraphId(graph) != kNoGraph) callers[graph].push_back(node);
      }
    }
  }
  return callers;
}

// For each graph, the first of itself and the graphs that run it, directly or not.
std::vector<GraphId> EarliestCallers(const Model& model) {
  std::vector<std::vector<GraphId>> callees(model.graph_count());
  if (model.graph_count() > 1) {
    const std::vector<std::vector<NodeId>> callers = FindCallers(model);
    for (const GraphId graph : model.graphs()) {
      for (const NodeId caller : callers[Index(graph)]) callees[Index(model[caller].graph)].push_back(graph);
    }
  }
  std::vector<GraphId> earliest(model.graph_count(), kNoGraph);
  for (const GraphId root : model.graphs()) {
    std::vector<GraphId> pending{root};
    while (!pending.empty()) {
      const uint32_t graph = Index(pending.back());
      pending.pop_back();
      if (earliest[graph] != kNoGraph) continue;
      earliest[graph] = root;
      pending.insert(pending.end(), callees[graph].begin(), callees[graph].end());
    }
  }
  return earliest;
}

}  // namespace

Analysis::Analysis(const Model& model, const Profile& profile, const Interrupt& interrupt)
    : report_(model, profile), pacer_(interrupt) {}

OutcomeId Analysis::Intern(const Outcome& outcome) {
  const auto [entry, is_new] = outcome_ids_.try_emplace(outcome, OutcomeId(report_.outcomes_.size()));
  if (is_new) report_.outcomes_.push_back(outcome);
  return entry->second;
}

void Analysis::Refuse(NodeId node, Finding finding, NodeId culprit) {
  OutcomeId& id = report_.node_outcomes_[Index(node)];
  const auto [entry, is_new] = additions_.try_emplace({id, finding});
  if (is_new) {
    Outcome outcome = report_.outcome(node);
    outcome.Add(finding);
    entry->second = Intern(outcome);
  }
  if (culprit != kNoNode && entry->second != id) report_.culprits_[{node, finding.rule}] = culprit;
  id = entry->second;
}

void Analysis::Accept(NodeId node) {
  report_.node_outcomes_[Index(node)] = Intern({.becomes = report_.outcome(node).becomes});
}

std::vector<NodeId> Analysis::Selected(RuleId rule) {
  const auto has_rule = [&](const OpPlan& plan) { return std::ranges::count(plan.passes, rule) > 0; };
  std::vector<NodeId> nodes;
  if (std::ranges::none_of(report_.plans_, has_rule)) return nodes;
  for (const NodeId node : report_.model().nodes()) {
    pacer_.Tick();
    if (has_rule(report_.plan(node)) &&
        Evaluator(report_.SubjectOf(node), pacer_).When(report_.profile()[rule].when) == Truth::kTrue) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

void Analysis::JudgeNodes() {
  const Model& model = report_.model();
  const Profile& profile = report_.profile();
  Signatures signatures(model);
  const auto judge = [&](NodeId node, std::optional<Reads> defer_beyond) {
    Judgement made = JudgeNode(report_.SubjectOf(node), report_.plan(node), pacer_, {defer_beyond});
    return SharedJudgement{Intern(made.outcome), made.folds, made.is_unique, std::move(made.deferred)};
  };
  std::vector<SharedJudgement> shared;
  SharedJudgement own;
  for (const NodeId node : model.nodes()) {
    pacer_.Tick();
    const std::optional<uint32_t> signature = signatures.Of(node, report_.folds_);
    if (signature == shared.size()) {
      shared.push_back(judge(node, signatures.has_quantization() ? Reads::kStorage : Reads::kScales));
    }
    const bool is_shared = signature && !shared[*signature].is_unique;
    const SharedJudgement& judgement = is_shared ? shared[*signature] : (own = judge(node, std::nullopt));
    report_.node_outcomes_.push_back(judgement.outcome);
    for (const RuleId rule : judgement.deferred) {
      const Truth holds = Evaluator(report_.SubjectOf(node), pacer_).Holds(profile[rule]);
      if (holds != Truth::kTrue) Refuse(node, {rule, VerdictOf(profile[rule], holds)});
    }
    if (judgement.folds == 0) continue;
    report_.folds_.resize(model.value_count());
    for (const ValueId output : model.outputs(node)) {
      if (output != kNoValue) report_.folds_[Index(output)] = judgement.folds;
    }
  }
}

void Analysis::SpreadRefusals() {
  const Model& model = report_.model();
  const auto spreads = [&](const Finding& finding) {
    return report_.profile()[finding.rule].reach != Rule::Reach::kNode;
  };
  const auto any_spreads = [&](const Outcome& outcome) { return std::ranges::any_of(outcome.findings, spreads); };
  if (std::ranges::none_of(report_.outcomes_, any_spreads)) return;

  // Ordered, so that definite failures come last and keep the blame.
  std::map<std::pair<Finding, GraphId>, NodeId> firsts;
  const std::vector<GraphId> earliest = EarliestCallers(model);
  for (const NodeId node : model.nodes()) {
    for (const Finding& finding : report_.outcome(node).findings) {
      if (!spreads(finding)) continue;
      const Rule::Reach reach = report_.profile()[finding.rule].reach;
      const GraphId own = model[node].graph;
      const GraphId start = reach == Rule::Reach::kGraph ? own : reach == Rule::Reach::kModel ? kMainGraph : earliest[Index(own)];
      firsts.try_emplace({finding, start}, node);
    }
  }
  std::optional<Finding> reached_the_end;
  for (const auto& [where, culprit] : firsts) {
    const auto& [finding, start] = where;
    if (reached_the_end == finding) continue;
    const bool is_local = report_.profile()[finding.rule].reach == Rule::Reach::kGraph;
    if (!is_local) reached_the_end = finding;
    for (const GraphId graph : IdRange<GraphId>(Index(start), is_local ? Index(start) + 1 : model.graph_count())) {
      report_.graph_culprits_[{graph, finding.rule}] = culprit;
      pacer_.Tick(model[graph].nodes.count);
      for (const NodeId node : model.nodes(graph)) Refuse(node, finding);
    }
  }
}

// Works outwards from the nodes that are not taken, so recursive functions need no care.
void Analysis::RequireBodies() {
  const Model& model = report_.model();
  if (model.graph_count() == 1) return;
  const std::vector<std::vector<NodeId>> callers = FindCallers(model);
  std::vector<Verdict> worst(model.graph_count(), Verdict::kSupported);
  std::vector<NodeId> pending;
  for (const NodeId start : model.nodes()) {
    pending.push_back(start);
    while (!pending.empty()) {
      const NodeId node = pending.back();
      pending.pop_back();
      const Verdict verdict = report_.verdict(node);
      const uint32_t graph = Index(model[node].graph);
      if (verdict <= worst[graph]) continue;
      worst[graph] = verdict;
      for (const NodeId caller : callers[graph]) {
        Refuse(caller, {kBodyRule, verdict}, node);
        pending.push_back(caller);
      }
    }
  }
}

SupportReport Analysis::Run() && {
  const Model& model = report_.model();
  const Profile& profile = report_.profile();
  report_.plans_.reserve(model.op_count());
  for (const OpId op : model.ops()) {
    pacer_.Tick(profile.rules.size());
    report_.plans_.emplace_back(profile, model, model[op]);
  }
  report_.node_outcomes_.reserve(model.node_count());
  JudgeNodes();
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile.rules.size())) {
    if (profile[id].pass) profile[id].pass->run(*this, id);
  }
  SpreadRefusals();
  if (profile.needs_bodies) RequireBodies();
  for (const NodeId node : model.nodes()) ++report_.counts_[static_cast<size_t>(report_.verdict(node))];
  return std::move(report_);
}

absl::StatusOr<SupportReport> Analyze(const Model& model, const Profile& profile, const Interrupt& interrupt) {
  OPLENS_RETURN_IF_ERROR(CheckFormat(profile, model.dialect()));
  return CatchStatus([&]() -> absl::StatusOr<SupportReport> { return Analysis(model, profile, interrupt).Run(); });
}

}  // namespace oplens
