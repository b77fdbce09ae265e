#include "core/support/validate/load_checks.h"

namespace oplens {
namespace {

using ModelFindings = std::vector<std::pair<Finding, std::string>>;

// The rules about faults, but for those whose conditions this file does not meet.
std::vector<RuleId> FaultRules(const JudgedGraph& file, std::span<const Fault> faults, WorkMeter& meter) {
  absl::flat_hash_set<string_view> kinds;
  for (const Fault& fault : faults) kinds.insert(fault.kind);
  const auto is_found = [&](string_view kind) { return kinds.contains(kind); };
  std::vector<RuleId> rules;
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, file.profile->rules.size())) {
    const Rule& rule = (*file.profile)[id];
    if (std::ranges::none_of(rule.faults, is_found)) continue;
    if (!rule.if_faults.empty() && std::ranges::none_of(rule.if_faults, is_found)) continue;
    if (IsInForce(file, rule, meter)) rules.push_back(id);
  }
  return rules;
}

std::optional<RuleId> FindFaultRule(const JudgedGraph& file, std::span<const RuleId> rules, const Fault& fault,
                                    WorkMeter& meter) {
  meter.Tick(rules.size());
  const auto found = std::ranges::find_if(rules, [&](RuleId id) {
    const Rule& rule = (*file.profile)[id];
    if (std::ranges::count(rule.faults, fault.kind) == 0) return false;
    const auto acts = [&](const std::vector<Selector>& changed) {
      return std::ranges::any_of(changed, [&](const Selector& nodes) { return !Select(file, nodes, meter).empty(); });
    };
    if (!rule.if_rounds.empty() && fault.rounds > 0 && std::ranges::count_if(rule.if_rounds, acts) < fault.rounds)
      return false;
    if (fault.node == kNoNode) return rule.unlisted_too && rule.when.empty();
    return file.plan(fault.node).IsIn(rule) &&
           Evaluator(file.SubjectOf(fault.node), meter).When(rule.when, fault.value) == Truth::kTrue;
  });
  return found == rules.end() ? std::nullopt : std::optional(*found);
}

void JudgeModel(const JudgedGraph& file, RuleJudge& judge, WorkMeter& meter, ModelFindings& found) {
  const Profile& profile = *file.profile;
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile.rules.size())) {
    if (!profile[id].is_of_model || file.model->node_count() == 0 || !IsInForce(file, profile[id], meter)) continue;
    std::string seen;
    const Truth holds = Evaluator(file.SubjectOf(NodeId{0}), meter).Holds(profile[id], &seen);
    if (holds != Truth::kTrue) found.emplace_back(judge.FindingOf(id, holds), std::move(seen));
  }
}

void JudgeUnusedOps(const JudgedGraph& file, const std::vector<bool>& is_used, RuleJudge& judge,
                    const Judgements& judgements, ModelFindings& found) {
  const Model& model = *file.model;
  for (const OpId op : model.ops()) {
    // A custom op is looked up only for a node.
    if (is_used[Index(op)] || model[op].domain != kEmptyString) continue;
    for (const Finding& finding : judgements[judge.JudgeOp(file, op, true)].findings) {
      found.emplace_back(finding, absl::StrCat("the file declares ", ToUtf8(model[model[op].name]),
                                               " for no node, and ", SeenOfOp(file, op, finding.rule)));
    }
  }
}

// Where a node uses the domain, that node is the finding.
void JudgeUnusedImports(const JudgedGraph& file, const std::vector<bool>& is_used, const RuleJudge& judge,
                        ModelFindings& found) {
  const Model& model = *file.model;
  absl::flat_hash_set<string_view> judged;
  for (const auto& [domain, version] : model.metadata().opsets) {
    const auto known = file.profile->opsets.find(domain);
    if (known == file.profile->opsets.end() || version <= known->second.max || !judged.insert(known->first).second)
      continue;
    const auto is_refused = [&](OpId op) {
      return is_used[Index(op)] && model[model[op].domain] == known->first && model[op].version > known->second.max;
    };
    if (std::ranges::any_of(model.ops(), is_refused)) continue;
    found.emplace_back(judge.FindingOf(kVersionRule),
                       absl::StrCat("the model imports opset ", version, " of \"", known->first,
                                    "\" for no node, and the newest known is ", known->second.max));
  }
}

}  // namespace

LoadChecks::LoadChecks(const JudgedGraph& file, std::span<const Fault> faults, RuleJudge& judge, Judgements& judgements,
                       WorkMeter& meter)
    : of_node(judge.JudgeNodes(file, true, [](NodeId) { return false; })) {
  const Profile& profile = *file.profile;
  const std::vector<RuleId> rules = FaultRules(file, faults, meter);
  for (const Fault& fault : faults) {
    const std::optional<RuleId> rule = fault_rules.emplace_back(FindFaultRule(file, rules, fault, meter));
    if (!rule || fault.node == kNoNode || profile[*rule].effect == Outcome::kRuns) continue;
    JudgementId& id = of_node[Index(fault.node)];
    id = judgements.With(id, judge.FindingOf(*rule));
    fault_messages.try_emplace({fault.node, *rule}, fault.message);
  }
  JudgeModel(file, judge, meter, of_model);
  // A runtime that checks versions on loading goes through the file's table of codes. Others look up each node's.
  if (profile[kVersionRule].checked_at != Phase::kLoad) return;
  std::vector<bool> is_used(file.model->op_count());
  for (const NodeId node : file.model->nodes()) is_used[Index((*file.model)[node].op)] = true;
  JudgeUnusedOps(file, is_used, judge, judgements, of_model);
  JudgeUnusedImports(file, is_used, judge, of_model);
}

}  // namespace oplens
