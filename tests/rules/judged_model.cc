#include "tests/rules/judged_model.h"

#include "core/support/support.h"
#include "core/validation/validate.h"
#include "tests/support/scratch.h"

namespace oplens::test {
namespace {

bool DependsOnMoreThanTheOp(const Profile& profile, const Rule& rule) {
  if (!IsSelfContained(profile, rule)) return &rule == &profile[kVersionRule] || &rule == &profile[kBodyRule];
  return !rule.rows.empty() || !rule.when.empty() || rule.pass;
}

}  // namespace

JudgedModel Judge(const Model& model, const Profile& profile) {
  const SupportReport report = Must(Analyze(model, profile));
  JudgedModel judged{.outcome = "OUTCOME_UNKNOWN"};
  for (const GraphId graph : model.graphs()) {
    for (const NodeId node : model.nodes(graph)) {
      const std::string op(model[model.op(node).name]);
      for (const Reason& reason : report.Explain(node)) {
        judged.findings.push_back({.rule = reason.rule->id,
                                   .fires = reason.verdict == reason.rule->otherwise,
                                   .node = judged.nodes.size(),
                                   .op = DependsOnMoreThanTheOp(profile, *reason.rule) ? op : ""});
      }
      judged.nodes.push_back({Index(graph), model.position(node), op, report.verdict(node)});
    }
  }
  for (const Fault& fault : Must(Validate(model))) judged.faults.emplace_back(fault.kind);
  return judged;
}

JudgedModel Judge(const OpQuestion& question, const Profile& profile) {
  JudgedModel judged{.nodes = {{.op = question.op}}};
  for (const Reason& reason : Must(JudgeOp(profile, question)).reasons) {
    judged.findings.push_back(
        {.rule = reason.rule->id, .fires = reason.verdict == reason.rule->otherwise, .op = question.op});
  }
  return judged;
}

std::vector<const Rule*> RulesInUse(const Profile& profile) {
  std::vector<const Rule*> rules;
  for (uint32_t i = 0; i < profile.rules.size(); ++i) {
    if (profile.Uses(RuleId{i})) rules.push_back(&profile.rules[i]);
  }
  return rules;
}

bool IsSelfContained(const Profile& profile, const Rule& rule) {
  return &rule - profile.rules.data() >= kEngineRuleCount;
}

}  // namespace oplens::test
