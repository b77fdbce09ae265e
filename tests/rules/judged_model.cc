#include "tests/rules/judged_model.h"

#include <absl/strings/str_cat.h>

#include <algorithm>

#include "core/support/loading/load_profile.h"
#include "core/validation/validate.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

std::string Spelt(Outcome outcome) {
  constexpr const char* kNames[] = {"RUNS", "FALLS_BACK", "UNKNOWN", "WRONG_RESULTS", "FAILS"};
  return absl::StrCat("OUTCOME_", kNames[Index(outcome)]);
}

Stack StackOf(const Profile& profile) {
  const SharedProfile borrowed(SharedProfile(), &profile);
  return Must(Stack::Of({&borrowed, 1}, FindBuiltinProfile));
}

bool DependsOnMoreThanTheOp(const Profile& profile, const Rule& rule) {
  if (rule.stands_for_unlisted) return false;  // No node of such an op can pass.
  if (!IsSelfContained(profile, rule)) return &rule == &profile[kVersionRule] || &rule == &profile[kBodyRule];
  return !rule.rows.empty() || !rule.when.empty() || rule.placing;
}

JudgedModel Summarize(const SupportReport& report) {
  const Model& model = report.model();
  JudgedModel judged{.outcome = Spelt(report.outcome())};
  const auto add = [&](const Reason& reason) -> JudgedModel::Finding& {
    const std::string prefix = reason.profile == &report.profile() ? "" : reason.profile->name + ":";
    judged.findings.push_back({.rule = prefix + reason.rule->id,
                               .fires = reason.finding.verdict == reason.rule->otherwise,
                               .effect = Spelt(reason.finding.effect)});
    return judged.findings.back();
  };
  for (const NodeId node : model.nodes()) {
    const std::string op(model[model.op(node).name]);
    for (const Reason& reason : report.Explain(node)) {
      JudgedModel::Finding& finding = add(reason);
      finding.node = judged.nodes.size();
      if (DependsOnMoreThanTheOp(*reason.profile, *reason.rule)) finding.op = op;
    }
    judged.nodes.push_back({Index(model[node].graph), model.position(node), op, report.verdict(node)});
  }
  for (const Reason& reason : report.model_reasons()) add(reason);
  // A report leaves out the rules that call a fault harmless.
  for (const std::optional<RuleId> rule : report.first_run().load_checks().fault_rules) {
    if (!rule || report.profile()[*rule].effect != Outcome::kRuns) continue;
    judged.findings.push_back({.rule = report.profile()[*rule].id, .fires = true, .effect = Spelt(Outcome::kRuns)});
  }
  return judged;
}

}  // namespace

JudgedModel Judge(const Model& model, const Profile& profile) {
  const std::vector<Fault> faults = Must(Validate(model));
  JudgedModel judged = Summarize(Must(Analyze(model, StackOf(profile), faults)));
  for (const Fault& fault : faults) judged.faults.emplace_back(fault.kind);
  return judged;
}

JudgedModel Judge(const OpQuestion& question, const Profile& profile) {
  return Summarize(Must(JudgeOp(StackOf(profile), question)).report);
}

std::vector<const Rule*> RulesInUse(const Profile& profile) {
  // Two of the engine's rules mark gaps in a profile's knowledge, and it need have none.
  const bool lowers = !std::ranges::all_of(profile.lowerings, &Lowering::is_label);
  std::vector<const Rule*> rules;
  for (const RuleId id : IdRange<RuleId>(0, profile.rules.size())) {
    if (profile.Uses(id) && id != kFaultRule && (id != kLoweringRule || lowers)) rules.push_back(&profile[id]);
  }
  return rules;
}

bool IsSelfContained(const Profile& profile, const Rule& rule) {
  return &rule - profile.rules.data() >= kEngineRuleCount;
}

}  // namespace oplens::test
