#include "core/support/analysis.h"

#include <map>

#include "core/support/facts/signature.h"
#include "core/support/loading/load_profile.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// What holds for all nodes of one signature.
struct SharedJudgement {
  OutcomeId outcome;
  uint8_t folds;
  bool is_unique;
  std::vector<Residue> deferred;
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
    if (has_rule(report_.plan(node)) && !report_.pruning().IsDropped(node) &&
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
  const auto judge = [&](NodeId node, Reads defer_beyond) {
    Judgement made = JudgeNode(report_.SubjectOf(node), report_.plan(node), pacer_, {defer_beyond});
    return SharedJudgement{Intern(made.outcome), made.folds, made.is_unique, std::move(made.deferred)};
  };
  std::vector<SharedJudgement> shared;
  SharedJudgement own;
  Evaluator evaluator(report_.SubjectOf(kNoNode), pacer_);
  for (const NodeId node : model.nodes()) {
    pacer_.Tick();
    const std::optional<uint32_t> signature = signatures.Of(node, report_.folds_);
    if (signature == shared.size()) {
      shared.push_back(judge(node, signatures.has_quantization() ? Reads::kStorage : Reads::kScales));
    }
    const bool is_shared = signature && !shared[*signature].is_unique;
    const SharedJudgement& judgement = is_shared ? shared[*signature] : (own = judge(node, Reads::kAnything));
    report_.node_outcomes_.push_back(judgement.outcome);
    evaluator.MoveTo(node, report_.folds_);
    for (const Residue& residue : judgement.deferred) {
      const Truth holds = evaluator.Holds(residue);
      if (holds != Truth::kTrue) Refuse(node, {residue.rule, VerdictOf(profile[residue.rule], holds)});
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

  // kNoGraph stands for the whole model. Ordered, so that definite failures come last and keep the blame.
  std::map<std::pair<GraphId, Finding>, NodeId> firsts;
  for (const NodeId node : model.nodes()) {
    for (const Finding& finding : report_.outcome(node).findings) {
      if (!spreads(finding)) continue;
      const bool is_local = report_.profile()[finding.rule].reach == Rule::Reach::kGraph;
      firsts.try_emplace({is_local ? model[node].graph : kNoGraph, finding}, node);
    }
  }
  for (const auto& [where, culprit] : firsts) {
    const auto& [graph, finding] = where;
    report_.graph_culprits_[{graph, finding.rule}] = culprit;
    const Slice<Node> run = graph == kNoGraph ? Slice<Node>{0, model.node_count()} : model[graph].nodes;
    pacer_.Tick(run.count);
    for (const NodeId node : IdRange<NodeId>(run.first, run.first + run.count)) Refuse(node, finding);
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
