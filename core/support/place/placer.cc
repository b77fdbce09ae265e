#include "core/support/place/placer.h"

#include <map>

#include "core/ir/bodies.h"

namespace oplens {

Verdict ClaimOf(const Judgement& judgement, uint8_t backend, const Profile& profile) {
  Verdict claim = Verdict::kSupported;
  for (const Finding& finding : judgement.findings) {
    if (finding.backend != backend) continue;
    if (profile.partitioning == Partitioning::kNone || profile[finding.rule].keeps_off()) {
      claim = std::max(claim, finding.verdict);
    }
  }
  return claim;
}

void Placer::Run() {
  const auto is_taken_whole = [&](NodeId node) {
    return placement_.graph.plan(node).is_whole && claim(node) == Verdict::kSupported;
  };
  placement_.runs = RunningGraphs(model(), is_taken_whole);
  RunStage(PlacingKind::kNeighbours);
  SpreadRefusals();
  if (profile().needs_bodies) RequireBodies();
  RunStage(PlacingKind::kRegions);
  RunStage(PlacingKind::kPartitions);
  if (!profile().whole_ops.empty()) placement_.runs = RunningGraphs(model(), is_taken_whole);
}

void Placer::RunStage(int stage) {
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile().rules.size())) {
    if (placement_.graph.is_question) return;  // It has no other nodes.
    if (const PlacingKind* kind = profile()[id].placing; kind && kind->stage == stage) kind->apply(*this, id);
  }
  for (const Refusal& refusal : std::exchange(pending_, {})) Apply(refusal);
}

void Placer::Refuse(NodeId node, RuleId rule, Verdict verdict, NodeId culprit) {
  pending_.push_back(
      {node, Finding::Of(backend_, profile(), rule, std::min(verdict, profile()[rule].otherwise)), culprit});
}

void Placer::Restate(NodeId node, RuleId rule) {
  placement_.judgements[Index(node)] =
      judgements_.With(kNoFindings, Finding::Of(backend_, profile(), rule, Verdict::kUnsupported));
}

void Placer::Apply(const Refusal& refusal) {
  const auto& [node, finding, culprit] = refusal;
  JudgementId& id = placement_.judgements[Index(node)];
  const JudgementId before = std::exchange(id, judgements_.With(id, finding));
  if (culprit != kNoNode && id != before) placement_.culprits[{node, finding.rule}] = culprit;
  placement_.claims[Index(node)] = std::max(claim(node), ClaimOf(judgements_[id], backend_, profile()));
}

// A failure is not spread unless the rule says so: the model does not run at all, and the other nodes keep their
// verdicts.
void Placer::SpreadRefusals() {
  const auto spreads = [](const Rule& rule) { return rule.reach != Rule::Reach::kNode && rule.keeps_off(); };
  if (std::ranges::none_of(profile().rules, spreads)) return;

  // Ordered, so that definite failures come last and keep the blame.
  std::map<std::pair<GraphId, Finding>, NodeId> firsts;
  for (const NodeId node : model().nodes()) {
    const GraphId graph = model()[node].graph;
    for (const Finding& finding : judgements_[placement_.judgements[Index(node)]].findings) {
      const Rule& rule = profile()[finding.rule];
      if (!spreads(rule)) continue;
      const bool is_local = rule.reach == Rule::Reach::kGraph || !placement_.runs[Index(graph)];
      firsts.try_emplace({is_local ? graph : kNoGraph, finding}, node);
    }
  }
  for (const auto& [where, culprit] : firsts) {
    auto [graph, finding] = where;
    finding.follows_another = true;
    placement_.graph_culprits[{graph, finding.rule}] = culprit;
    const Slice<Node> run = graph == kNoGraph ? Slice<Node>{0, model().node_count()} : model()[graph].nodes;
    meter_.Tick(run.count);
    for (const NodeId node : IdRange<NodeId>(run.first, run.first + run.count)) Apply({node, finding, kNoNode});
  }
}

// Such a node does not stop a model whose inputs never reach its graph.
bool Placer::FailsOnlyIfRun(NodeId node) const {
  const auto is_of_kernel = [&](const Finding& finding) {
    return finding.verdict != Verdict::kUnsupported || profile()[finding.rule].checked_at == Phase::kRun;
  };
  const std::vector<Finding>& findings = judgements_[placement_.judgements[Index(node)]].findings;
  return !findings.empty() && std::ranges::all_of(findings, is_of_kernel);
}

// Works outwards from the nodes that are not taken, so recursive functions need no care.
void Placer::RequireBodies() {
  if (model().graph_count() == 1) return;
  std::vector<std::vector<NodeId>> callers(model().graph_count());
  for (const NodeId node : model().nodes()) {
    for (const GraphId body : BodiesOf(model(), node)) callers[Index(body)].push_back(node);
  }
  std::vector<Verdict> worst(model().graph_count(), Verdict::kSupported);
  std::vector<NodeId> pending;
  for (const NodeId start : model().nodes()) {
    pending.push_back(start);
    while (!pending.empty()) {
      const NodeId node = pending.back();
      pending.pop_back();
      const uint32_t graph = Index(model()[node].graph);
      const Verdict verdict = std::min(claim(node), FailsOnlyIfRun(node) ? Verdict::kUnknown : Verdict::kUnsupported);
      if (verdict <= worst[graph]) continue;
      Finding finding = Finding::Of(backend_, profile(), kBodyRule, worst[graph] = verdict);
      finding.follows_another = true;
      for (const NodeId caller : callers[graph]) {
        Apply({caller, finding, node});
        pending.push_back(caller);
      }
    }
  }
}

}  // namespace oplens
