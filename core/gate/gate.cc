#include "core/gate/gate.h"

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "core/diff/interface.h"
#include "core/diff/pairing.h"
#include "core/gate/exceptions.h"
#include "core/gate/firmware.h"
#include "core/support/place/partitions.h"

namespace oplens {
namespace {

std::string OutcomeText(const SupportReport& report) {
  const uint32_t taken = report.count(Verdict::kSupported);
  const uint32_t all = taken + report.count(Verdict::kUnknown) + report.count(Verdict::kUnsupported);
  switch (report.outcome()) {
    case Outcome::kRuns:
      return "runs wholly";
    case Outcome::kFallsBack:
      return absl::StrCat("runs, with ", all - taken, " of ", all, " nodes falling back");
    case Outcome::kUnknown:
      return "not known to run";
    case Outcome::kWrongResults:
      return "runs, but gives wrong results";
    default:
      return "does not run";
  }
}

// A node that only fell back in the baseline does not excuse one that now stops the model.
bool WasNoBetter(const Judgement& old, const Finding& refusal, bool only_falls_back) {
  return only_falls_back ? old.effect != Outcome::kRuns : std::ranges::count(old.findings, refusal) > 0;
}

// A pattern such as "*" or "custom.*" names no op, but "Flex*" names a family.
bool NamesAnOp(string_view pattern) { return !pattern.empty() && pattern != "*" && !absl::EndsWith(pattern, ".*"); }

// Whether an exception that matches a finding is specific enough for what the finding does to the model.
bool CanExcuse(const Policy::Exception& exception, const GateFinding& finding) {
  if (!finding.report) return finding.refusal.effect != Outcome::kFails;
  if (finding.report->rule(finding.refusal).effect == Outcome::kFallsBack) return true;
  const Model& model = finding.report->model();
  if (finding.refusal.effect != Outcome::kFails) {
    return NamesAnOp(exception.op) || !exception.rule.empty() || !exception.node.empty();
  }
  // The app may register a custom op, which mends nothing that is wrong with the file.
  return finding.node != kNoNode && model.op(finding.node).domain != kEmptyString && NamesAnOp(exception.op) &&
         finding.report->rule(finding.refusal).faults.empty();
}

class Gate {
 public:
  Gate(const Model& model, const Policy& policy, const Ancestry* ancestry)
      : model_(model), policy_(policy), exceptions_(model, policy, ancestry), used_(policy.exceptions.size()) {}

  // `before` is null without a baseline. `old_node` pairs the nodes with the baseline's.
  void CheckBackend(const SupportReport& report, const SupportReport* before,
                    absl::FunctionRef<NodeId(NodeId)> old_node) {
    Begin(report.stack().name, OutcomeText(report));
    result_.checks.back().outcome = report.outcome();
    for (const Reason& reason : report.model_reasons()) {
      const auto is_same = [&](const Reason& old) { return old.finding == reason.finding && old.seen == reason.seen; };
      const bool is_old = before && std::ranges::any_of(before->model_reasons(), is_same);
      Add({.node = reason.node,
           .standing = is_old ? Standing::kBaseline : Standing::kFailed,
           .report = &report,
           .refusal = reason.finding,
           .message = reason.Message()});
    }
    for (const NodeId node : model_.nodes()) {
      const Judgement& judgement = report.judgement(node);
      for (const Finding& refusal : judgement.findings) {
        const bool only_falls_back = report.rule(refusal).effect == Outcome::kFallsBack;
        if (!judgement.RestsOn(refusal) || (only_falls_back && policy_.allow_fallback)) continue;
        const NodeId old = before ? old_node(node) : kNoNode;
        const bool is_old = old != kNoNode && WasNoBetter(before->judgement(old), refusal, only_falls_back);
        Add({.node = node,
             .standing = is_old ? Standing::kBaseline : Standing::kFailed,
             .report = &report,
             .refusal = refusal});
      }
    }
  }

  absl::Status CheckPartitions(std::span<const SupportReport* const> reports, uint64_t most) {
    Begin("max_partitions", "");
    std::vector<std::string> counts;
    for (const SupportReport* report : reports) {
      if (report->profile().partitioning == Partitioning::kNone) continue;
      const size_t count = FormPartitions(*report).running_count;
      counts.push_back(absl::StrCat(count, " on ", report->stack().name));
      if (count > most) {
        Add({.message = absl::StrCat("The model may have at most ", most, " partitions; it has ", counts.back(), ".")});
      }
    }
    if (counts.empty()) return absl::InvalidArgumentError("max_partitions needs a backend that forms partitions");
    result_.checks.back().summary = absl::StrCat(absl::StrJoin(counts, ", "), "; at most ", most);
    return absl::OkStatus();
  }

  absl::Status CheckOps() {
    for (const std::string& pattern : policy_.forbidden_ops) {
      OPLENS_RETURN_IF_ERROR(About("forbidden_ops", CheckOpPattern(pattern, model_)));
    }
    Begin("forbidden_ops", absl::StrJoin(policy_.forbidden_ops, ", "));
    std::vector<bool> forbidden;
    for (const OpId op : model_.ops()) {
      forbidden.push_back(std::ranges::any_of(policy_.forbidden_ops,
                                              [&](string_view name) { return NamesOp(name, model_, model_[op]); }));
    }
    for (const NodeId node : model_.nodes()) {
      if (forbidden[Index(model_[node].op)]) Add({.node = node, .message = "The policy forbids this op."});
    }
    return absl::OkStatus();
  }

  absl::Status CheckFirmwareOps(std::span<const std::string> patterns) {
    for (const std::string& pattern : patterns) {
      OPLENS_RETURN_IF_ERROR(About("firmware_ops", CheckOpPattern(pattern, model_)));
    }
    Begin("firmware_ops", absl::StrJoin(patterns, ", "));
    for (const NodeId node : NodesOutside(patterns, model_)) {
      Add({.node = node,
           .refusal = {.effect = Outcome::kFails},
           .message = "The firmware does not register this op, so the model does not start."});
    }
    return absl::OkStatus();
  }

  void CheckTypes() {
    Begin("forbidden_types", absl::StrJoin(policy_.forbidden_types, ", ", [](std::string* out, ElementType type) {
            absl::StrAppend(out, Info(type).name);
          }));
    for (const NodeId node : model_.nodes()) {
      if (std::string problem = TypeProblem(node); !problem.empty()) Add({.node = node, .message = std::move(problem)});
    }
  }

  // A lower bound can break a limit, but not keep it.
  absl::Status CheckLimit(const ModelMeasure& measure, const Measurable& subject, uint64_t most) {
    const auto [amount, why_unknown, scope] = measure.of(subject);
    if (!amount.is_known() && amount.least() <= most) {
      return absl::FailedPreconditionError(ToUtf8(
          absl::StrCat("cannot check ", measure.key, ": the number of ", measure.unit, " is unknown: ", why_unknown)));
    }
    const std::string has = absl::StrCat(amount.is_known() ? "" : "at least ", amount.least());
    Begin(measure.key, ToUtf8(absl::StrCat(has, " ", measure.unit, scope, "; at most ", most)));
    if (amount.least() > most) {
      Add({.message =
               absl::StrCat("The model may have at most ", most, " ", measure.unit, "; it has ", has, scope, ".")});
    }
    return absl::OkStatus();
  }

  void CheckSignature(const Model& baseline) {
    Begin("same_signature", "inputs and outputs against the baseline's");
    const auto text = [](const std::string& port) { return port.empty() ? "absent" : port; };
    for (const Change& change : CompareSignatures(baseline, model_)) {
      Add({.message = absl::StrCat(change.subject, " was ", text(change.old_value), ", and is ", text(change.new_value),
                                   ".")});
    }
  }

  absl::StatusOr<GateResult> Finish() && {
    if (result_.checks.empty()) {
      return absl::InvalidArgumentError("nothing to check: name a backend, or a policy that demands something");
    }
    for (uint32_t i = 0; i < used_.size(); ++i) {
      if (!used_[i]) result_.unused_exceptions.push_back(i);
    }
    std::ranges::stable_sort(result_.findings, {}, [](const GateFinding& finding) {
      return std::pair(finding.standing, -static_cast<int>(finding.refusal.effect));
    });
    return std::move(result_);
  }

 private:
  void Begin(string_view name, std::string summary) {
    result_.checks.push_back({std::string(name), std::move(summary)});
  }

  void Add(GateFinding finding) {
    finding.check = result_.checks.size() - 1;
    for (const uint32_t i : exceptions_.Accepting(finding.node, result_.checks.back().name, RuleOf(result_, finding))) {
      if (!CanExcuse(policy_.exceptions[i], finding) || (finding.node == kNoNode && !finding.report)) continue;
      used_[i] = true;
      finding.standing = Standing::kAccepted;
      finding.exception = i;
    }
    ++result_.checks.back().counts[Index(finding.standing)];
    result_.findings.push_back(std::move(finding));
  }

  // A result whose type is unknown might be forbidden, and a gate does not pass what it could not check.
  std::string TypeProblem(NodeId node) const {
    for (const bool is_result : {true, false}) {
      for (const ValueId value : is_result ? model_.outputs(node) : model_.inputs(node)) {
        if (value == kNoValue) continue;
        const Type* type = &model_.type(value);
        while (type->member != kUnknownType) type = &model_[type->member];
        const string_view name = model_[model_[value].name];
        if (std::ranges::count(policy_.forbidden_types, type->element) > 0) {
          return absl::StrCat("The policy forbids ", Info(type->element).name, ", the type of \"", name, "\".");
        }
        if (is_result && type->element == ElementType::kUnknown) {
          return absl::StrCat("The type of \"", name, "\" is unknown, so it may be one that the policy forbids.");
        }
      }
    }
    return "";
  }

  const Model& model_;
  const Policy& policy_;
  ExceptionIndex exceptions_;
  std::vector<bool> used_;
  GateResult result_;
};

}  // namespace

absl::StatusOr<GateResult> RunGate(const Model& model, std::span<const SupportReport* const> reports,
                                   const Policy& policy, const std::optional<Baseline>& baseline,
                                   const Ancestry* ancestry, const Measurable* measurable, const Interrupt& interrupt) {
  if (policy.same_signature && !baseline) return absl::InvalidArgumentError("same_signature needs a baseline");
  std::optional<Pairing> pairing;
  const auto refuses_any = [&](const SupportReport* report) {
    return report->count(Verdict::kSupported) < model.node_count();
  };
  if (baseline && std::ranges::any_of(reports, refuses_any)) {
    OPLENS_TRY(found, Pairing::Find(baseline->model, model, interrupt));
    pairing = std::move(found);
  }

  Gate gate(model, policy, ancestry);
  for (size_t i = 0; i < reports.size(); ++i) {
    OPLENS_RETURN_IF_ERROR(interrupt());
    gate.CheckBackend(*reports[i], baseline ? baseline->reports[i] : nullptr, [&](NodeId node) {
      const NodeId old = pairing ? pairing->OldOf(node) : kNoNode;
      return old != kNoNode && baseline->model[baseline->model.op(old).name] == model[model.op(node).name] ? old
                                                                                                           : kNoNode;
    });
  }
  if (policy.max_partitions) OPLENS_RETURN_IF_ERROR(gate.CheckPartitions(reports, *policy.max_partitions));
  if (!policy.forbidden_ops.empty()) OPLENS_RETURN_IF_ERROR(gate.CheckOps());
  if (policy.firmware_ops) OPLENS_RETURN_IF_ERROR(gate.CheckFirmwareOps(*policy.firmware_ops));
  if (!policy.forbidden_types.empty()) gate.CheckTypes();
  for (const auto& [measure, most] : policy.limits)
    OPLENS_RETURN_IF_ERROR(gate.CheckLimit(*measure, *measurable, most));
  if (policy.same_signature) gate.CheckSignature(baseline->model);
  return std::move(gate).Finish();
}

string_view RuleOf(const GateResult& result, const GateFinding& finding) {
  return finding.report ? finding.report->rule(finding.refusal).id : result.checks[finding.check].name;
}

}  // namespace oplens
