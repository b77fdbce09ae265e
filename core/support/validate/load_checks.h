#pragma once

#include "core/support/judge/rule_judge.h"

namespace oplens {

// What a backend makes of the file as it loads it: of the faults that `Validate` found, of the model as a whole, and
// of each node by the rules that are checked at load.
struct LoadChecks {
  // Throws StatusError when interrupted.
  LoadChecks(const JudgedGraph& file, std::span<const Fault> faults, RuleJudge& judge, Judgements& judgements,
             WorkMeter& meter);

  std::vector<JudgementId> of_node;
  // Findings that no node is to blame for, each with what was seen.
  std::vector<std::pair<Finding, std::string>> of_model;
  // For each fault, the first rule that says what it does.
  std::vector<std::optional<RuleId>> fault_rules;
  absl::flat_hash_map<std::pair<NodeId, RuleId>, std::string> fault_messages;
};

}  // namespace oplens
