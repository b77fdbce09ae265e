#pragma once

#include "core/support/facts/evaluator.h"
#include "core/support/judge/fingerprints.h"
#include "core/support/judge/op_plan.h"

namespace oplens {

// One version of a model's graph, with all that a profile's tests need to look at it.
struct JudgedGraph {
  Subject SubjectOf(NodeId node) const;
  const OpPlan& plan(OpId op) const { return (*plans)[Index(op)]; }
  const OpPlan& plan(NodeId node) const { return plan((*model)[node].op); }
  void AddMissingPlans();
  // Computed on first use, and so not thread-safe.
  const Fingerprints& fingerprints() const {
    return *fingerprint_table ? **fingerprint_table : fingerprint_table->emplace(*model, folds);
  }

  const Model* model = nullptr;
  const Profile* profile = nullptr;
  // By op. Rewrites only add ops, so one table serves all versions of the graph.
  std::shared_ptr<std::vector<OpPlan>> plans = std::make_shared<std::vector<OpPlan>>();
  std::vector<uint8_t> folds;  // As in Subject.
  bool is_question = false;
  // Shared by all that look at the same model without folds.
  std::shared_ptr<std::optional<Fingerprints>> fingerprint_table = std::make_shared<std::optional<Fingerprints>>();
};

// Remembers an answer about a node for all others with its fingerprint, unless finding it took more than that.
template <typename Answer>
class FingerprintCache {
 public:
  FingerprintCache(const JudgedGraph& graph, WorkMeter& meter)
      : graph_(graph), evaluator_(graph.SubjectOf(kNoNode), meter) {}

  // `find` takes an Evaluator. The result is good until the next call.
  const Answer& Of(NodeId node, auto find) {
    const Fingerprints& fingerprints = graph_.fingerprints();
    const uint32_t fingerprint = fingerprints.of_node[Index(node)];
    answers_.resize(fingerprints.count());
    if (fingerprint != Fingerprints::kNone && answers_[fingerprint]) return *answers_[fingerprint];
    last_ = Afresh(node, find);
    if (evaluator_.TakeReads() > Reads::kStorage || fingerprint == Fingerprints::kNone) return last_;
    return *(answers_[fingerprint] = last_);
  }
  // Whether an answer of `Of` holds for all nodes with that fingerprint.
  bool IsShared(const Answer& answer) const { return &answer != &last_; }
  // For a node that its fingerprint no longer describes.
  Answer Afresh(NodeId node, auto find) {
    evaluator_.MoveTo(node, graph_.folds);
    evaluator_.TakeReads();
    return find(evaluator_);
  }

 private:
  const JudgedGraph& graph_;
  Evaluator evaluator_;
  std::vector<std::optional<Answer>> answers_;
  Answer last_{};
};

// The nodes that the selector's `ops` take in and whose `when` definitely holds, in order.
std::vector<NodeId> Select(const JudgedGraph& graph, const Selector& selector, WorkMeter& meter);
// Whether the model meets the rule's `if_any`.
bool IsInForce(const JudgedGraph& graph, const Rule& rule, WorkMeter& meter);

}  // namespace oplens
