#include "core/support/backend_run.h"

#include "core/ir/bodies.h"

namespace oplens {

BackendRun::BackendRun(const Inputs& inputs, RuleJudge judge)
    : load_checks_(inputs.file, inputs.faults, judge, inputs.judgements, inputs.meter),
      rewriting_(inputs.file),
      placement_{inputs.file},
      carried_back_(load_checks_.of_node) {
  if (inputs.only_loads) return;
  rewriting_ = Rewriting(inputs.file, inputs.faults, inputs.is_gone, inputs.meter, inputs.interrupt);
  const Rewritten& judged = rewriting_.judged();
  judged_findings_ = judge.JudgeNodes(judged.graph, false, [&](NodeId node) {
    return rewriting_.IsExempt(node) || (*judged.graph.model)[node].gap == judged.unfinished;
  });
  judge.TakeLookedFurther();
  JudgePlaced(inputs, judge, inputs.may_sample);
  if (rewriting_.is_sampled() && judge.TakeLookedFurther()) JudgePlaced(inputs, judge, false);
  Place(inputs);
  CarryBack(inputs.judgements);
}

NodeState BackendRun::StateOf(const Inputs& inputs, NodeId judged) const {
  const NodeId anchor = rewriting_.judged().Anchor(judged);
  NodeState state = inputs.is_gone(anchor) ? NodeState::kRefused : NodeState::kTaken;
  const JudgementId all =
      inputs.judgements.United(judged_findings_[Index(judged)], load_checks_.of_node[Index(anchor)]);
  for (const Finding& finding : inputs.judgements[all].findings) {
    if (ClaimOf({{finding}}, inputs.backend, *file().profile) == Verdict::kSupported) continue;
    state = std::max(state, finding.rule == kListedRule ? NodeState::kOnlyUnlisted : NodeState::kRefused);
  }
  return state;
}

void BackendRun::JudgePlaced(const Inputs& inputs, RuleJudge& judge, bool may_sample) {
  const Profile& profile = *file().profile;
  Judgements& judgements = inputs.judgements;
  const auto state_of = [&](NodeId node) { return StateOf(inputs, node); };
  rewriting_.Finish(inputs.faults, state_of, may_sample, inputs.meter, inputs.interrupt);
  const Rewritten& placed = rewriting_.placed();
  const JudgedGraph& graph = placement_.graph = placed.graph;
  // A kernel meets the graph as it ends up, so what it checks is checked there instead.
  const bool checks_kernels = placed.copy && std::ranges::count(profile.rules, Phase::kRun, &Rule::checked_at) > 0;
  const auto is_of_kernel = [&](const Finding& finding) { return profile[finding.rule].checked_at == Phase::kRun; };
  const auto doubt = [](Finding& one) { return one.verdict = Verdict::kUnknown, one.effect = Outcome::kUnknown, true; };
  const auto is_as_judged = [&](NodeId node) { return !checks_kernels && !rewriting_.IsNew(node); };
  placement_.judgements = placed.copy ? judge.JudgeNodes(graph, false, is_as_judged) : judged_findings_;
  for (const NodeId node : graph.model->nodes()) {
    const NodeId anchor = placed.Anchor(node);
    JudgementId& id = placement_.judgements[Index(node)];
    JudgementId earlier = judged_findings_[Index(anchor)];
    if (checks_kernels && !rewriting_.IsNew(node)) {
      id = judgements.Changed(id, is_of_kernel);
      earlier = judgements.Changed(earlier, std::not_fn(is_of_kernel));
    }
    if ((*graph.model)[node].gap == placed.tentative) id = judgements.Changed(id, doubt);
    if (id != earlier) id = judgements.United(id, earlier);
    const bool awaits_lowering =
        graph.plan(node).is_listed && !graph.plan(node).is_native && !rewriting_.IsExempt(anchor);
    const bool is_unfinished = rewriting_.IsUnfinished(node);
    if ((!awaits_lowering && !is_unfinished) || judgements[id].verdict == Verdict::kUnsupported) continue;
    const bool is_lacking = !is_unfinished && graph.plan(node).is_own;
    id = judgements.With(id, is_lacking ? judge.UnlistedFinding(graph.plan(node)) : judge.FindingOf(kLoweringRule));
  }
}

void BackendRun::Place(const Inputs& inputs) {
  const Model& model = *placement_.graph.model;
  const Rewritten& placed = rewriting_.placed();
  std::vector<Verdict> claim_of;
  for (const JudgementId id : IdRange<JudgementId>(0, inputs.judgements.size())) {
    claim_of.push_back(ClaimOf(inputs.judgements[id], inputs.backend, *file().profile));
  }
  // The nodes that one node is lowered to can only fall back together.
  std::vector<Verdict> anchor_claims(judged_findings_.size(), Verdict::kSupported);
  for (const NodeId node : model.nodes()) {
    const NodeId source = rewriting_.FileAnchor(node);
    const Verdict at_load =
        inputs.is_gone(source) ? Verdict::kUnsupported : claim_of[Index(load_checks_.of_node[Index(source)])];
    Verdict& claim = anchor_claims[Index(placed.Anchor(node))];
    claim = std::max({claim, claim_of[Index(placement_.judgements[Index(node)])], at_load});
  }
  for (const NodeId node : model.nodes()) placement_.claims.push_back(anchor_claims[Index(placed.Anchor(node))]);
  Placer(inputs.backend, placement_, inputs.judgements, inputs.meter).Run();
}

void BackendRun::CarryBack(Judgements& judgements) {
  for (const NodeId placed : placement_.graph.model->nodes()) {
    const JudgementId id = placement_.judgements[Index(placed)];
    if (id == kNoFindings) continue;
    rewriting_.ForEachSource(placed, [&](NodeId source) {
      // A call falls with its body. A node that was fused goes where the group goes, but is not what fails.
      const auto follow = [&](Finding& finding) {
        finding.follows_another = true;
        return (*file().profile)[finding.rule].effect == Outcome::kFallsBack ||
               !BodiesOf(*file().model, source).empty();
      };
      JudgementId& carried = carried_back_[Index(source)];
      carried =
          judgements.United(carried, source == rewriting_.FileAnchor(placed) ? id : judgements.Changed(id, follow));
    });
  }
  if (!rewriting_.is_sampled()) return;
  for (const NodeId node : file().model->nodes())
    carried_back_[Index(node)] = carried_back_[Index(rewriting_.StandIn(node))];
}

}  // namespace oplens
