#include "core/gate/gate.h"
#include "core/gate/policy_set.h"
#include "oplens/errors.h"
#include "oplens/v1/gate.pb.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/costs.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

// A result, with all that it points into but the model.
struct Judged {
  Policy policy;
  std::vector<std::shared_ptr<const Verdicts>> verdicts;
  std::vector<std::string> skipped_backends;
  GateResult result;
};

absl::StatusOr<Policy> PolicyOf(const v1::CheckModelRequest& request) {
  if (request.policy().empty() && request.policy_name().empty()) return Policy();
  const absl::StatusOr<PolicySet> policies =
      PolicySet::Parse(request.policy(), request.policy_name().empty() ? "the policy" : request.policy_name());
  if (!policies.ok()) return WithReason(policies.status(), v1::ERROR_REASON_POLICY_INVALID);
  if (policies->has_overrides() && request.policy_path().empty()) {
    return absl::InvalidArgumentError("the policy has overrides, so the request needs a policy_path");
  }
  OPLENS_TRY(policy, policies->For(request.policy_path()));
  policy.same_signature &= !request.is_new() || !request.baseline().empty();
  return std::move(policy);
}

// One policy serves models of several formats, so backends for another are left out. If all are, that is an error.
absl::StatusOr<std::vector<StackHandle>> BackendsOf(Call& call, const v1::CheckModelRequest& request,
                                                    const Model& model, Judged& judged) {
  Policy& policy = judged.policy;
  Repeated<std::string> names = request.backends();
  names.Add(policy.backends.begin(), policy.backends.end());
  OPLENS_TRY(stacks, ChooseBackends(call, names, request.profiles()));
  const auto first = [](const StackHandle& stack) -> const Profile& { return (*stack)[stack->first()]; };
  const auto is_foreign = [&](const StackHandle& stack) { return !first(stack).Takes(model.dialect()); };
  const auto forms_partitions = [&](const StackHandle& stack) {
    return first(stack).partitioning != Partitioning::kNone;
  };
  if (std::ranges::all_of(stacks, is_foreign)) return stacks;
  for (const StackHandle& stack : stacks) {
    if (is_foreign(stack)) judged.skipped_backends.push_back(stack->name);
  }
  const bool limits_some = std::ranges::any_of(stacks, forms_partitions);
  std::erase_if(stacks, is_foreign);
  if (limits_some && std::ranges::none_of(stacks, forms_partitions)) policy.max_partitions.reset();
  return stacks;
}

absl::StatusOr<Judged> RunChecks(Call& call, const v1::CheckModelRequest& request, const LoadedModel& loaded,
                                 const LoadedModel* old, const Provenance& provenance) {
  OPLENS_TRY(policy, PolicyOf(request));
  Judged judged{std::move(policy)};
  OPLENS_TRY(stacks, BackendsOf(call, request, loaded.model(), judged));
  std::vector<const SupportReport*> reports;
  std::vector<std::shared_ptr<const Verdicts>> old_verdicts;
  std::optional<Baseline> baseline;
  if (old) baseline.emplace(Baseline{old->model()});
  for (const StackHandle& stack : stacks) {
    OPLENS_TRY(verdicts, Judge(call, loaded, stack));
    reports.push_back(&judged.verdicts.emplace_back(verdicts)->report);
    if (!old) continue;
    const auto before = Judge(call, *old, stack);
    OPLENS_RETURN_IF_ERROR(About("the baseline", before.status()));
    baseline->reports.push_back(&old_verdicts.emplace_back(*before)->report);
  }
  std::optional<Measurable> measurable;
  std::shared_ptr<const ModelCost> cost;
  std::shared_ptr<const std::vector<Fault>> faults;
  if (!judged.policy.limits.empty()) {
    OPLENS_TRY(costed, CostedModel::Open(call, request, loaded));
    OPLENS_TRY(totals, costed.Totals(call));
    OPLENS_TRY(found, FaultsOf(call, loaded));
    cost = totals;
    faults = found;
    measurable.emplace(Measurable{costed.model(), *cost, *faults, costed.AssumedText(), reports});
  }
  OPLENS_TRY(result, RunGate(loaded.model(), reports, judged.policy, baseline, provenance.ancestry(),
                             measurable ? &*measurable : nullptr, call.interrupt()));
  judged.result = std::move(result);
  return judged;
}

void DescribeChecks(const Judged& judged, v1::CheckModelResponse& out) {
  for (const GateCheck& check : judged.result.checks) {
    v1::Check& described = *out.add_checks();
    described.set_name(check.name);
    described.set_summary(check.summary);
    if (check.outcome) described.set_outcome(ToProto(*check.outcome));
    described.set_failed_count(static_cast<int32_t>(check.counts[Index(Standing::kFailed)]));
    described.set_baseline_count(static_cast<int32_t>(check.counts[Index(Standing::kBaseline)]));
    described.set_accepted_count(static_cast<int32_t>(check.counts[Index(Standing::kAccepted)]));
  }
  for (uint32_t position = 0; const Policy::Exception& exception : judged.policy.exceptions) {
    const bool is_unused = std::ranges::binary_search(judged.result.unused_exceptions, position++);
    *(is_unused ? out.add_unused_exceptions() : out.add_used_exceptions()) =
        absl::StrCat(exception.label, ": ", exception.reason);
  }
  for (const std::string& name : judged.skipped_backends) out.add_skipped_backends(name);
}

void DescribeFinding(const Model& model, const Judged& judged, const GateFinding& finding, const Provenance& provenance,
                     v1::Finding& out) {
  constexpr v1::Standing kStandings[] = {v1::STANDING_FAILED, v1::STANDING_BASELINE, v1::STANDING_ACCEPTED};
  out.set_check(judged.result.checks[finding.check].name);
  SetText(out.mutable_rule(), RuleOf(judged.result, finding));
  SetText(out.mutable_message(), finding.message);
  out.set_standing(kStandings[Index(finding.standing)]);
  if (finding.standing == Standing::kAccepted) {
    out.set_accepted_because(judged.policy.exceptions[finding.exception].reason);
  }
  if (finding.report) {
    out.set_verdict(ToProto(finding.refusal.verdict));
    out.set_effect(ToProto(finding.refusal.effect));
    out.set_hint(finding.report->rule(finding.refusal).hint);
  }
  if (finding.node == kNoNode) return;
  out.set_node(model.Address(finding.node));
  SetText(out.mutable_op(), model[model.op(finding.node).name]);
  SetText(out.mutable_name(), model[model[finding.node].name]);
  provenance.Describe(finding.node, *out.mutable_origins());
  if (!finding.report || !finding.message.empty()) return;
  const std::vector<Reason> reasons = finding.report->Explain(finding.node);
  const Reason& reason = *std::ranges::find(reasons, finding.refusal, &Reason::finding);
  SetText(out.mutable_message(), reason.Message());
  SetText(out.mutable_hint(), reason.hint);
}

}  // namespace

absl::Status CheckModel(Call& call, const v1::CheckModelRequest& request, v1::CheckModelResponse& reply) {
  // The result depends on the request, less its paging, and on the version of every other file.
  v1::CheckModelRequest question = request;
  question.clear_page_size();
  question.clear_page_token();
  std::string key = question.SerializeAsString();
  for (const std::string& name : request.sources()) {
    OPLENS_TRY(source, call.Open(name));
    absl::StrAppend(&key, " ", CacheKeyOf(*source));
  }
  const LoadedModel* old = nullptr;
  if (!request.baseline().empty()) {
    OPLENS_TRY(baseline, call.Open(request.baseline(), request.input_shapes()));
    old = baseline;
    absl::StrAppend(&key, " ", CacheKeyOf(*old));
  }
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  OPLENS_TRY(judged, loaded->Derived<Judged>(key, call.interrupt(),
                                             [&] { return RunChecks(call, request, *loaded, old, provenance); }));

  reply.set_passed(judged->result.passed());
  if (request.page_token().empty()) DescribeChecks(*judged, reply);
  v1::Finding out;
  const auto add = [&](uint32_t index) {
    DescribeFinding(loaded->model(), *judged, judged->result.findings[index], provenance, out);
    return MoveToList(out, call);
  };
  const uint64_t version =
      CombineVersions(CombineVersions(provenance.version(), old ? old->version() : 0), loaded->version());
  return FillPage({request, version}, judged->result.findings.size(), add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
