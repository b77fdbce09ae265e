#include "core/support/judge/rule_judge.h"

namespace oplens {
namespace {

// Whether the test is for a producer that the model cannot have. Finding that out for each node would take long.
bool SeeksAbsentOp(const Test& test, const Model& model) {
  if (test.measure.fact->name != "producer_op") return false;
  const auto is_absent = [&](const Literal::Item& name) {
    const auto has_name = [&](OpId op) { return model[model[op].name] == ToDatum(name).text; };
    return !ToDatum(name).text.empty() && std::ranges::none_of(model.ops(), has_name);
  };
  return std::ranges::any_of(test.comparisons, [&](const Comparison& comparison) {
    const Literal* names = std::get_if<Literal>(&comparison.limit);
    const bool seeks = comparison.relation == Relation::kIs || comparison.relation == Relation::kIn;
    return seeks && names && std::ranges::all_of(names->items, is_absent);
  });
}

}  // namespace

// What holds for all nodes of one fingerprint.
struct RuleJudge::Shared {
  JudgementId judgement = kNoFindings;
  bool is_refused = false;  // By a rule that is about this very op, which says more than that the op is not listed.
  std::vector<DeferredRule> deferred;  // Rules that look beyond the fingerprint.
  JudgementId with_op = kNoFindings;   // The whole judgement of a node that passes those.
};

Finding RuleJudge::FindingOf(RuleId rule, Truth holds) const {
  return Finding::Of(backend_, profile_, rule, holds == Truth::kFalse ? profile_[rule].otherwise : Verdict::kUnknown);
}

// `unlisted` speaks of the formats' ops. Of its own dialect, a profile lists all that the backend has.
Finding RuleJudge::UnlistedFinding(const OpPlan& plan) const {
  return plan.is_own ? Finding::Of(backend_, profile_, kListedRule, Verdict::kUnsupported) : FindingOf(kListedRule);
}

void RuleJudge::Note(RuleId rule, Truth holds, Shared& result) {
  const bool stands_in = profile_[rule].stands_for_unlisted;
  if (holds == Truth::kTrue || (stands_in && result.is_refused)) return;
  result.judgement = judgements_.With(result.judgement, FindingOf(rule, holds));
  result.is_refused |= holds == Truth::kFalse && (stands_in || !profile_[rule].all_listed);
}

RuleJudge::Shared RuleJudge::JudgeFingerprint(const JudgedGraph& graph, NodeId node, std::span<const RuleId> rules,
                                              Reads most_read) {
  Evaluator evaluator(graph.SubjectOf(node), meter_, most_read);
  Shared result;
  for (const RuleId rule : rules) {
    const Truth holds = evaluator.Holds(profile_[rule]);
    evaluator.TakeReads() > most_read ? result.deferred.push_back(evaluator.Defer(rule)) : Note(rule, holds, result);
  }
  looked_further_ |= !result.deferred.empty() || most_read == Reads::kAnything;
  return result;
}

JudgementId RuleJudge::JudgeOp(const JudgedGraph& graph, OpId id, bool at_load) {
  const OpPlan& plan = graph.plan(id);
  const Op& op = (*graph.model)[id];
  const auto is_due = [&](RuleId rule) { return (profile_[rule].checked_at == Phase::kLoad) == at_load; };
  JudgementId judgement = kNoFindings;
  // A call stands or falls with its body.
  const bool is_call = op.body != kNoGraph && profile_.needs_bodies;
  if (is_due(kListedRule) && !plan.is_listed && !is_call)
    judgement = judgements_.With(judgement, UnlistedFinding(plan));
  if (is_due(kVersionRule) && plan.versions && (op.version < plan.versions->min || op.version > plan.versions->max)) {
    judgement = judgements_.With(judgement, FindingOf(kVersionRule));
  }
  return judgement;
}

std::vector<JudgementId> RuleJudge::JudgeNodes(const JudgedGraph& graph, bool at_load,
                                               absl::FunctionRef<bool(NodeId)> skips) {
  const Model& model = *graph.model;
  struct OpChecks {
    JudgementId judgement;
    std::vector<RuleId> rules;
  };
  std::vector<std::optional<bool>> due_rules(profile_.rules.size());
  const auto is_due = [&](RuleId id) {
    std::optional<bool>& known = due_rules[Index(id)];
    if (known) return *known;
    meter_.Tick(model.op_count());
    const Rule& rule = profile_[id];
    const Phase phase = (rule.stands_for_unlisted ? profile_[kListedRule] : rule).checked_at;
    const auto cannot_hold = [&](const Test& test) { return SeeksAbsentOp(test, model); };
    return known.emplace(rule.has_tests() && (phase == Phase::kLoad) == at_load &&
                         std::ranges::none_of(rule.when, cannot_hold) && IsInForce(graph, rule, meter_));
  };
  std::vector<OpChecks> ops;
  for (const OpId op : model.ops()) {
    ops.push_back({JudgeOp(graph, op, at_load)});
    std::ranges::copy_if(graph.plan(op).rules, std::back_inserter(ops.back().rules), is_due);
  }

  std::vector<JudgementId> results(model.node_count(), kNoFindings);
  const auto has_work = [](const OpChecks& op) { return !op.rules.empty() || op.judgement != kNoFindings; };
  if (std::ranges::none_of(ops, has_work)) return results;
  const Fingerprints& fingerprints = graph.fingerprints();
  std::vector<std::optional<Shared>> by_fingerprint(fingerprints.count());
  Evaluator evaluator(graph.SubjectOf(kNoNode), meter_);
  const auto with_op = [&](const OpChecks& op, const Shared& own) {
    const auto still_counts = [&](const Finding& finding) { return finding.rule != kListedRule || !own.is_refused; };
    return judgements_.United(own.judgement, judgements_.Changed(op.judgement, still_counts));
  };
  for (const NodeId node : model.nodes()) {
    meter_.Tick();
    const OpChecks& op = ops[Index(model[node].op)];
    if (!has_work(op) || skips(node)) continue;
    const uint32_t fingerprint = fingerprints.of_node[Index(node)];
    if (fingerprint == Fingerprints::kNone) {
      results[Index(node)] = with_op(op, JudgeFingerprint(graph, node, op.rules, Reads::kAnything));
      continue;
    }
    std::optional<Shared>& shared = by_fingerprint[fingerprint];
    if (!shared) {
      const Reads settled = fingerprints.is_quantized[fingerprint] ? Reads::kStorage : Reads::kScales;
      shared = JudgeFingerprint(graph, node, op.rules, settled);
      shared->with_op = with_op(op, *shared);
    }
    results[Index(node)] = shared->with_op;
    if (shared->deferred.empty()) continue;
    Shared own{shared->judgement, shared->is_refused};
    evaluator.MoveTo(node, graph.folds);
    for (const DeferredRule& deferred : shared->deferred) Note(deferred.rule, evaluator.Holds(deferred), own);
    if (own.judgement != shared->judgement) results[Index(node)] = with_op(op, own);
  }
  return results;
}

std::string SeenOfOp(const JudgedGraph& graph, OpId id, RuleId rule) {
  const Op& op = (*graph.model)[id];
  const VersionRange* known = graph.plan(id).versions;
  if (rule == kListedRule || !known) return absl::StrCat("it has no ", ToUtf8(graph.plan(id).keys.front()));
  const bool is_newer = op.version > known->max;
  return absl::StrCat("this is version ", op.version, ", and the ", is_newer ? "newest" : "oldest", " known is ",
                      is_newer ? known->max : known->min);
}

}  // namespace oplens
