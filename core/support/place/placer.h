#pragma once

#include "core/support/judge/judged_graph.h"
#include "core/support/judge/judgement.h"

namespace oplens {

// Which nodes of a rewritten graph a backend takes, and why not the others.
struct Placement {
  JudgedGraph graph;
  std::vector<JudgementId> judgements;
  // Whether the backend claims each node. It may claim one that then fails, and it leaves one with no finding here if
  // an earlier backend has it, or if the file's node was refused at load.
  std::vector<Verdict> claims;
  std::vector<bool> runs;  // By graph.
  // The node on whose account a rule refused another, or the whole of a graph. kNoGraph stands for the model.
  absl::flat_hash_map<std::pair<NodeId, RuleId>, NodeId> culprits;
  absl::flat_hash_map<std::pair<GraphId, RuleId>, NodeId> graph_culprits;
};

// What a judgement's findings say of whether this backend claims the node.
Verdict ClaimOf(const Judgement& judgement, uint8_t backend, const Profile& profile);

// Changes a placement for reasons that involve several nodes. Throws StatusError when interrupted.
class Placer {
 public:
  Placer(uint8_t backend, Placement& placement, Judgements& judgements, WorkMeter& meter)
      : backend_(backend), placement_(placement), judgements_(judgements), meter_(meter) {}

  // Applies all of the profile's ways of placing, in an order that does not depend on the profile's.
  void Run();

  const Placement& placement() const { return placement_; }
  const Model& model() const { return *placement_.graph.model; }
  const Profile& profile() const { return *placement_.graph.profile; }
  Verdict claim(NodeId node) const { return placement_.claims[Index(node)]; }

  // The nodes that the rule's `ops` and `when` select, in order.
  std::vector<NodeId> Select(RuleId rule) { return oplens::Select(placement_.graph, profile()[rule], meter_); }
  // Takes effect once all rules of this stage have had their turn, so that none sees another's work. `culprit` is the
  // other node that is to blame, if any.
  void Refuse(NodeId node, RuleId rule, Verdict verdict, NodeId culprit = kNoNode);
  // Gives a node that is refused this rule as its only reason, at once.
  void Restate(NodeId node, RuleId rule);

 private:
  struct Refusal {
    NodeId node;
    Finding finding;
    NodeId culprit;
  };

  void RunStage(int stage);
  void Apply(const Refusal& refusal);
  void SpreadRefusals();
  bool FailsOnlyIfRun(NodeId node) const;
  void RequireBodies();

  uint8_t backend_;
  Placement& placement_;
  Judgements& judgements_;
  WorkMeter& meter_;
  std::vector<Refusal> pending_;
};

// What a rule can name under "pass", as profile.schema.json describes it. None knows a backend or an op.
struct PlacingKind {
  // Between the first two stages, refusals spread to whole graphs and to the nodes that run them.
  enum Stage : uint8_t { kNeighbours, kRegions, kPartitions };

  string_view name;
  Stage stage;
  void (*apply)(Placer& placer, RuleId rule);
  bool is_intended = false;  // The nodes that it names are best left where they are, so no advice is about them.
};

std::span<const PlacingKind> PlacingKinds();

inline bool ChoosesPartitions(const Rule& rule) {
  return rule.placing && rule.placing->stage == PlacingKind::kPartitions;
}

}  // namespace oplens
