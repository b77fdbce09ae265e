#pragma once

#include "core/support/judge/judged_graph.h"
#include "core/support/judge/judgement.h"

namespace oplens {

// Applies one backend's flat rules. Throws StatusError when interrupted.
class RuleJudge {
 public:
  RuleJudge(uint8_t backend, const Profile& profile, Judgements& judgements, WorkMeter& meter)
      : backend_(backend), profile_(profile), judgements_(judgements), meter_(meter) {}

  // A judgement for each node, by the rules that are checked at load, or else by all others. Nodes for which `skips`
  // holds get no findings.
  std::vector<JudgementId> JudgeNodes(const JudgedGraph& graph, bool at_load, absl::FunctionRef<bool(NodeId)> skips);
  // What follows from the op alone: whether the backend has it, and in this version.
  JudgementId JudgeOp(const JudgedGraph& graph, OpId op, bool at_load);

  // The finding of a rule whose tests came out so, which is not kTrue.
  Finding FindingOf(RuleId rule, Truth holds = Truth::kFalse) const;
  Finding UnlistedFinding(const OpPlan& plan) const;
  // Whether a rule has read more of a node than its fingerprint since the last call.
  bool TakeLookedFurther() { return std::exchange(looked_further_, false); }

 private:
  struct Shared;
  Shared JudgeFingerprint(const JudgedGraph& graph, NodeId node, std::span<const RuleId> rules, Reads most_read);
  void Note(RuleId rule, Truth holds, Shared& result);

  uint8_t backend_;
  const Profile& profile_;
  Judgements& judgements_;
  WorkMeter& meter_;
  bool looked_further_ = false;
};

// What `op-listed` or `op-version` saw of an op that fails it.
std::string SeenOfOp(const JudgedGraph& graph, OpId op, RuleId rule);

}  // namespace oplens
