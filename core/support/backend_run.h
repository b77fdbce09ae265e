#pragma once

#include "core/support/place/placer.h"
#include "core/support/rewrite/rewriting.h"
#include "core/support/validate/load_checks.h"

namespace oplens {

// What one backend makes of a model, in four stages: validate, rewrite, judge and place.
class BackendRun {
 public:
  struct Inputs {
    uint8_t backend;  // Its position in the stack.
    JudgedGraph file;
    std::span<const Fault> faults;
    absl::FunctionRef<bool(NodeId)> is_gone;  // Whether an earlier backend has taken a node of the file.
    bool only_loads;                          // No check after loading concerns any node.
    bool may_sample;                          // As for Rewriting::Finish.
    Judgements& judgements;
    WorkMeter& meter;
    const Interrupt& interrupt;
  };

  // Throws StatusError when interrupted.
  explicit BackendRun(const Inputs& inputs)
      : BackendRun(inputs, {inputs.backend, *inputs.file.profile, inputs.judgements, inputs.meter}) {}

  const JudgedGraph& file() const { return rewriting_.file(); }
  const LoadChecks& load_checks() const { return load_checks_; }
  const Rewriting& rewriting() const { return rewriting_; }
  // The graph as the backend runs it.
  const Placement& placement() const { return placement_; }
  // For each of the file's nodes, all that was found of it and of the nodes that it became.
  std::span<const JudgementId> judgements() const { return carried_back_; }

  // What stood in the way of a finding on a node of the file. Several texts, if it became several nodes.
  std::vector<std::string> Seen(NodeId node, const Finding& finding, const Judgements& judgements) const;

 private:
  BackendRun(const Inputs& inputs, RuleJudge judge);
  NodeState StateOf(const Inputs& inputs, NodeId judged) const;
  void JudgePlaced(const Inputs& inputs, RuleJudge& judge, bool may_sample);
  void Place(const Inputs& inputs);
  void CarryBack(Judgements& judgements);
  std::string SeenOfPlaced(NodeId placed, RuleId rule, const Judgements& judgements) const;

  LoadChecks load_checks_;
  Rewriting rewriting_;
  std::vector<JudgementId> judged_findings_;
  Placement placement_;
  std::vector<JudgementId> carried_back_;
};

}  // namespace oplens
