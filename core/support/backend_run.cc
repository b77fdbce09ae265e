#include "core/support/backend_run.h"

#include <numeric>

#include "core/ir/bodies.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

bool Suits(const Rewrite& rewrite, const BackendRun::Inputs& inputs) {
  if (rewrite.if_shapes_given && !inputs.file.model->metadata().has_given_shapes) return false;
  const auto is_named = [&](const Fault& fault) { return std::ranges::count(rewrite.if_faults, fault.kind) > 0; };
  return rewrite.if_faults.empty() || std::ranges::any_of(inputs.faults, is_named);
}

}  // namespace

BackendRun::BackendRun(const Inputs& inputs) : backend_(inputs.backend), file_(inputs.file) {
  file_.plans->Cover(*file_.model);
  judged_.graph = final_.graph = placement_.graph = file_;
  RuleJudge judge(backend_, *file_.profile, inputs.judgements, inputs.meter);
  JudgeFile(inputs, judge);
  carried_back_ = at_load_;
  if (inputs.only_loads) return;
  RewriteAndJudge(inputs, judge);
  RewriteTaken(inputs, judge);
  Place(inputs);
  CarryBack(inputs);
}

void BackendRun::JudgeFile(const Inputs& inputs, RuleJudge& judge) {
  at_load_ = judge.JudgeNodes(file_, true, [](NodeId) { return false; });
  for (const Fault& fault : inputs.faults) {
    const std::optional<RuleId> rule = fault_rules_.emplace_back(FindFaultRule(file_, fault, inputs.meter));
    if (!rule || fault.node == kNoNode || (*file_.profile)[*rule].effect == Outcome::kRuns) continue;
    JudgementId& id = at_load_[Index(fault.node)];
    id = inputs.judgements.With(id, judge.FindingOf(*rule));
    fault_messages_.try_emplace({fault.node, *rule}, fault.message);
  }
}

void BackendRun::RewriteAndJudge(const Inputs& inputs, RuleJudge& judge) {
  const auto state_of = [&](NodeId node) {
    return !inputs.taken_earlier.empty() && inputs.taken_earlier[Index(node)] ? NodeState::kRefused : NodeState::kTaken;
  };
  Rewriter rewriter(file_, false, state_of, inputs.meter, inputs.interrupt);
  for (const Rewrite& rewrite : file_.profile->rewrites) {
    if (!rewrite.if_taken && Suits(rewrite, inputs)) rewrite.kind->apply(rewriter, rewrite);
  }
  judged_ = std::move(rewriter).Finish();
  is_exempt_ = MarkFolds(judged_.graph, inputs.meter);
  judged_findings_ = judge.JudgeNodes(judged_.graph, false, [&](NodeId node) {
    return (!is_exempt_.empty() && is_exempt_[Index(node)]) || (*judged_.graph.model)[node].gap == judged_.unfinished;
  });
}

void BackendRun::RewriteTaken(const Inputs& inputs, RuleJudge& judge) {
  const Profile& profile = *file_.profile;
  Judgements& judgements = inputs.judgements;
  const auto state_of = [&](NodeId node) {
    const NodeId anchor = judged_.Anchor(node);
    if (!inputs.taken_earlier.empty() && inputs.taken_earlier[Index(anchor)]) return NodeState::kRefused;
    NodeState state = NodeState::kTaken;
    const JudgementId all = judgements.United(judged_findings_[Index(node)], at_load_[Index(anchor)]);
    for (const Finding& finding : judgements[all].findings) {
      if (ClaimOf({{finding}}, backend_, profile) == Verdict::kSupported) continue;
      state = std::max(state, finding.rule == kListedRule ? NodeState::kOnlyUnlisted : NodeState::kRefused);
    }
    return state;
  };
  const auto is_exempt = [&](NodeId node) { return !is_exempt_.empty() && is_exempt_[Index(node)]; };
  Rewriter rewriter(judged_.graph, judged_.copy != nullptr, state_of, inputs.meter, inputs.interrupt);
  for (const Rewrite& rewrite : profile.rewrites) {
    if (rewrite.if_taken && Suits(rewrite, inputs)) rewrite.kind->apply(rewriter, rewrite);
  }
  // A question about one of the backend's own ops is about that op, as it is.
  if (!file_.is_question || file_.model->dialect().name() != profile.lowers_to) Lower(rewriter, is_exempt);
  final_ = std::move(rewriter).Finish();

  const JudgedGraph& graph = placement_.graph = final_.graph;
  const Model& model = *graph.model;
  const auto is_unfinished = [&](NodeId node) {
    return model[node].gap == judged_.unfinished || model[node].gap == final_.unfinished;
  };
  std::vector<JudgementId>& found = placement_.judgements;
  // A kernel meets the graph as it ends up, so what it checks is checked there instead.
  const bool checks_kernels = final_.copy && std::ranges::count(profile.rules, Phase::kRun, &Rule::checked_at) > 0;
  const auto part_of = [&](JudgementId all, bool of_kernel) {
    JudgementId kept = kNoFindings;
    for (const Finding& finding : std::vector(judgements[all].findings)) {
      if ((profile[finding.rule].checked_at == Phase::kRun) == of_kernel) kept = judgements.With(kept, finding);
    }
    return kept;
  };
  found = final_.copy ? judge.JudgeNodes(graph, false, [&](NodeId node) { return !checks_kernels && !IsNew(node); })
                      : std::vector(model.node_count(), kNoFindings);
  for (const NodeId node : model.nodes()) {
    const NodeId anchor = final_.Anchor(node);
    JudgementId& id = found[Index(node)];
    JudgementId earlier = judged_findings_[Index(anchor)];
    if (checks_kernels && !IsNew(node)) {
      id = part_of(id, true);
      earlier = part_of(earlier, false);
    }
    if (model[node].gap == final_.tentative) id = judgements.Doubted(id);
    id = judgements.United(id, earlier);
    const OpPlan& plan = graph.plan(node);
    const bool awaits_lowering = plan.is_listed && !plan.is_native && !is_exempt(anchor);
    if ((!awaits_lowering && !is_unfinished(node)) || judgements[id].verdict == Verdict::kUnsupported) continue;
    // Of its own dialect, a profile lists all that the backend has.
    const bool is_lacking = !is_unfinished(node) && model.dialect(model.op(node)).name() == profile.lowers_to;
    id = judgements.With(id, is_lacking ? Finding::Of(backend_, profile, kListedRule, Verdict::kUnsupported)
                                        : judge.FindingOf(kLoweringRule));
  }
}

void BackendRun::Place(const Inputs& inputs) {
  const Profile& profile = *file_.profile;
  const Model& model = *placement_.graph.model;
  std::vector<Verdict> claim_of;
  for (const JudgementId id : IdRange<JudgementId>(0, inputs.judgements.size())) {
    claim_of.push_back(ClaimOf(inputs.judgements[id], backend_, profile));
  }
  // The nodes that one node is lowered to can only fall back together.
  std::vector<Verdict> anchor_claims(judged_.graph.model->node_count(), Verdict::kSupported);
  for (const NodeId node : model.nodes()) {
    const NodeId source = FileAnchor(node);
    const bool is_gone = !inputs.taken_earlier.empty() && inputs.taken_earlier[Index(source)];
    Verdict& claim = anchor_claims[Index(final_.Anchor(node))];
    claim = std::max({claim, claim_of[Index(placement_.judgements[Index(node)])],
                      claim_of[Index(at_load_[Index(source)])], is_gone ? Verdict::kUnsupported : Verdict::kSupported});
  }
  placement_.claims.reserve(model.node_count());
  for (const NodeId node : model.nodes()) placement_.claims.push_back(anchor_claims[Index(final_.Anchor(node))]);

  const auto is_taken_whole = [&](NodeId node) {
    return placement_.graph.plan(node).is_whole && placement_.claims[Index(node)] == Verdict::kSupported;
  };
  placement_.runs = RunningGraphs(model, is_taken_whole);
  Placer(backend_, placement_, inputs.judgements, inputs.meter).Run();
  if (!profile.whole_ops.empty()) placement_.runs = RunningGraphs(model, is_taken_whole);
}

void BackendRun::CarryBack(const Inputs& inputs) {
  Judgements& judgements = inputs.judgements;
  const Model& model = *placement_.graph.model;
  for (const NodeId placed : model.nodes()) {
    const JudgementId id = placement_.judgements[Index(placed)];
    if (id == kNoFindings) continue;
    const NodeId anchor = FileAnchor(placed);
    ForEachSource(placed, [&](NodeId source) {
      JudgementId& carried = carried_back_[Index(source)];
      if (source == anchor) return void(carried = judgements.United(carried, id));
      // A call falls with its body. A node that was fused goes where the group goes, but is not what fails.
      const bool is_call = !BodiesOf(*file_.model, source).empty();
      for (size_t i = 0; i < judgements[id].findings.size(); ++i) {
        Finding finding = judgements[id].findings[i];
        finding.follows_another = true;
        if (is_call || (*file_.profile)[finding.rule].effect == Outcome::kFallsBack) {
          carried = judgements.With(carried, finding);
        }
      }
    });
  }
  if (!is_rewritten()) return;
  // A counting sort of (source, placed node). Walking backwards while the ends count down leaves each run ascending.
  placed_starts_.resize(file_.model->node_count() + 1);
  for (const NodeId placed : model.nodes()) ForEachSource(placed, [&](NodeId node) { ++placed_starts_[Index(node)]; });
  std::partial_sum(placed_starts_.begin(), placed_starts_.end(), placed_starts_.begin());
  placed_.resize(placed_starts_.back());
  for (const NodeId placed : model.nodes() | std::views::reverse) {
    ForEachSource(placed, [&](NodeId node) { placed_[--placed_starts_[Index(node)]] = placed; });
  }
}

void BackendRun::ForEachSource(NodeId placed, absl::FunctionRef<void(NodeId)> visit) const {
  if (!is_rewritten()) return visit(placed);
  const Model& model = *placement_.graph.model;
  // The first origins are the file's nodes, one each.
  if (const uint32_t origin = Index(model[placed].origin); origin < file_.model->node_count())
    return visit(NodeId{origin});
  for (const SourceId source : model.origins().Sources(model[placed].origin)) visit(NodeId{model.origins()[source].id});
}

std::vector<NodeId> BackendRun::PlacedAs(NodeId node) const {
  if (placement_.claims.empty()) return {};
  if (!is_rewritten()) return {node};
  return {placed_.begin() + placed_starts_[Index(node)], placed_.begin() + placed_starts_[Index(node) + 1]};
}

}  // namespace oplens
