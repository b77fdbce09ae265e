#pragma once

#include "core/support/judge/judge.h"
#include "core/support/pruning.h"

// Will a backend take each node of a model, and if not, why not? See also partitions.h and op_question.h.
namespace oplens {

enum class OutcomeId : uint32_t {};

// The verdicts for one model on one backend. Immutable; the model and the profile must outlive it.
class SupportReport {
 public:
  const Model& model() const { return *model_; }
  const Profile& profile() const { return *profile_; }

  const Outcome& outcome(NodeId node) const { return outcomes_[Index(outcome_id(node))]; }
  Verdict verdict(NodeId node) const { return outcome(node).verdict; }
  uint32_t count(Verdict verdict) const { return counts_[static_cast<size_t>(verdict)]; }

  // For grouping nodes by cause: few outcomes serve all nodes. Some may be in use by none.
  OutcomeId outcome_id(NodeId node) const { return node_outcomes_[Index(node)]; }
  std::span<const Outcome> outcomes() const { return outcomes_; }

  // Every finding in words, definite failures first. Works them out anew, at some microseconds a node.
  std::vector<Reason> Explain(NodeId node) const;

  const OpPlan& plan(NodeId node) const { return plans_[Index(model()[node].op)]; }
  // Whether one of the profile's folds yields the value.
  bool IsFolded(ValueId value) const { return !folds_.empty() && folds_[Index(value)] != 0; }
  // A node that the backend drops is supported, but runs nowhere and is in no partition.
  const Pruning& pruning() const { return pruning_; }
  // For taking facts of the node.
  Subject SubjectOf(NodeId node) const {
    return {.model = model(), .profile = profile(), .node = node, .folds = folds_, .pruning = &pruning_};
  }

 private:
  friend class Analysis;

  SupportReport(const Model& model, const Profile& profile) : model_(&model), profile_(&profile), pruning_(model) {}

  const Model* model_;
  const Profile* profile_;
  Pruning pruning_;
  std::vector<OpPlan> plans_;
  std::vector<Outcome> outcomes_;
  std::vector<OutcomeId> node_outcomes_;
  std::vector<uint8_t> folds_;
  std::array<uint32_t, 3> counts_{};
  // The node on whose account a pass or the body rule refused another.
  absl::flat_hash_map<std::pair<NodeId, RuleId>, NodeId> culprits_;
  // The node that fails a rule which refuses a whole graph.
  absl::flat_hash_map<std::pair<GraphId, RuleId>, NodeId> graph_culprits_;
};

// Fails as CheckFormat does if the profile does not take the model's format, or with the interrupt's error.
absl::StatusOr<SupportReport> Analyze(const Model& model, const Profile& profile,
                                      const Interrupt& interrupt = NeverInterrupt);

}  // namespace oplens
