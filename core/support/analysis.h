#pragma once

#include "core/support/support.h"

namespace oplens {

// A report in the making: what passes work on. Throws StatusError when interrupted.
class Analysis {
 public:
  Analysis(const Model& model, const Profile& profile, const Interrupt& interrupt);

  // The verdicts so far.
  const SupportReport& report() const { return report_; }
  Pacer& pacer() { return pacer_; }
  Pruning& pruning() { return report_.pruning_; }

  // The nodes, in file order, that the rule's `ops` and `when` select. Leaves out those that are dropped.
  std::vector<NodeId> Selected(RuleId rule);
  // Adds a finding. `culprit`, if any, is the other node that is to blame, which the reason then names.
  void Refuse(NodeId node, Finding finding, NodeId culprit = kNoNode);
  // Drops the node's findings, for a node that the backend absorbs into another.
  void Accept(NodeId node);

  SupportReport Run() &&;

 private:
  OutcomeId Intern(const Outcome& outcome);
  void JudgeNodes();
  void SpreadRefusals();
  void RequireBodies();

  SupportReport report_;
  Pacer pacer_;
  absl::flat_hash_map<Outcome, OutcomeId> outcome_ids_;
  absl::flat_hash_map<std::pair<OutcomeId, Finding>, OutcomeId> additions_;
};

}  // namespace oplens
