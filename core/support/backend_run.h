#pragma once

#include "core/support/judge/rule_judge.h"
#include "core/support/place/placer.h"
#include "core/support/rewrite/rewriter.h"

namespace oplens {

// What one backend makes of a model: its rewrites, the rules' judgements, and the placement.
class BackendRun {
 public:
  struct Inputs {
    uint8_t backend;  // Its position in the stack.
    JudgedGraph file;
    std::span<const Fault> faults;
    // A flag for each of the file's nodes that an earlier backend has taken, or nothing if none has.
    const std::vector<bool>& taken_earlier;
    bool only_loads;  // No check after loading concerns any node.
    Judgements& judgements;
    WorkMeter& meter;
    const Interrupt& interrupt;
  };

  // Throws StatusError when interrupted.
  explicit BackendRun(const Inputs& inputs);

  const JudgedGraph& file() const { return file_; }
  // The graph as the backend runs it.
  const Placement& placement() const { return placement_; }
  // For each fault, the rule that speaks of it.
  std::span<const std::optional<RuleId>> fault_rules() const { return fault_rules_; }
  // For each of the file's nodes, all that was found of it and of the nodes that it became.
  std::span<const JudgementId> judgements() const { return carried_back_; }

  // The file's node that a placed node chiefly stands for, and all those that went into it.
  NodeId FileAnchor(NodeId placed) const { return judged_.Anchor(final_.Anchor(placed)); }
  void ForEachSource(NodeId placed, absl::FunctionRef<void(NodeId)> visit) const;
  // The placed nodes that a node of the file went into, in order.
  std::vector<NodeId> PlacedAs(NodeId node) const;

  // What stood in the way of a finding on a node of the file. Several texts, if it became several nodes.
  std::vector<std::string> Seen(NodeId node, const Finding& finding, const Judgements& judgements) const;
  // The backend's own nodes that a node of the file becomes, in order.
  std::vector<string_view> Becomes(NodeId node, bool is_taken) const;

 private:
  void JudgeFile(const Inputs& inputs, RuleJudge& judge);
  void RewriteAndJudge(const Inputs& inputs, RuleJudge& judge);
  void RewriteTaken(const Inputs& inputs, RuleJudge& judge);
  void Place(const Inputs& inputs);
  void CarryBack(const Inputs& inputs);

  bool is_rewritten() const { return judged_.copy || final_.copy; }
  // Whether a rewrite made after judging gave the placed node its op.
  bool IsNew(NodeId placed) const { return Index((*final_.graph.model)[placed].op) >= judged_.graph.model->op_count(); }
  std::string SeenOfPlaced(NodeId placed, RuleId rule, const Judgements& judgements) const;

  uint8_t backend_;
  JudgedGraph file_;
  std::vector<JudgementId> at_load_;
  std::vector<std::optional<RuleId>> fault_rules_;
  absl::flat_hash_map<std::pair<NodeId, RuleId>, std::string> fault_messages_;

  Rewritten judged_;  // The graph that rules see.
  std::vector<JudgementId> judged_findings_;
  std::vector<bool> is_exempt_;  // The nodes of `judged_` that a fold takes; empty if there are none.

  Rewritten final_;  // The same after the rewrites that depend on judging, and after lowering.
  Placement placement_;

  std::vector<JudgementId> carried_back_;
  // The placed nodes of file node i are placed_[placed_starts_[i]] up to those of i + 1. Empty without rewrites.
  std::vector<uint32_t> placed_starts_;
  std::vector<NodeId> placed_;
};

}  // namespace oplens
