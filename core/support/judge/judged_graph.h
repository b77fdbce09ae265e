#pragma once

#include "core/support/facts/evaluator.h"
#include "core/support/judge/op_plan.h"

namespace oplens {

inline constexpr uint32_t kNoSignature = UINT32_MAX;

// The signature of every node of a model. Nodes that share one are judged once.
struct SignatureTable {
  SignatureTable(const Model& model, std::span<const uint8_t> folds);

  std::vector<uint32_t> of_node;
  std::vector<bool> is_quantized;  // By signature.
};

// One version of a model's graph, with all that a profile's tests need to look at it.
struct JudgedGraph {
  Subject SubjectOf(NodeId node) const;
  const OpPlan& plan(NodeId node) const { return (*plans)[(*model)[node].op]; }
  // Computed on first use, and so not thread-safe.
  const SignatureTable& signatures() const;

  const Model* model = nullptr;
  const Profile* profile = nullptr;
  std::shared_ptr<OpPlans> plans;
  std::vector<uint8_t> folds;  // As in Subject.
  bool is_question = false;
  // Shared by all that look at the same model without folds.
  std::shared_ptr<std::optional<SignatureTable>> signature_table = std::make_shared<std::optional<SignatureTable>>();
};

// Remembers an answer about a node for all others with its signature, unless finding it took more than that.
template <typename Answer>
class SignatureCache {
 public:
  SignatureCache(const JudgedGraph& graph, WorkMeter& meter)
      : graph_(graph), evaluator_(graph.SubjectOf(kNoNode), meter) {}

  // `find` takes an Evaluator. The result is good until the next call.
  const Answer& Of(NodeId node, auto find) {
    const uint32_t signature = graph_.signatures().of_node[Index(node)];
    answers_.resize(graph_.signatures().is_quantized.size());
    if (signature != kNoSignature && answers_[signature]) return *answers_[signature];
    evaluator_.MoveTo(node, graph_.folds);
    last_ = find(evaluator_);
    if (evaluator_.TakeReads() <= Reads::kStorage && signature != kNoSignature) answers_[signature] = last_;
    return last_;
  }

 private:
  const JudgedGraph& graph_;
  Evaluator evaluator_;
  std::vector<std::optional<Answer>> answers_;
  Answer last_{};
};

// The nodes that the selector's `ops` take in and whose `when` definitely holds, in order.
std::vector<NodeId> Select(const JudgedGraph& graph, const Selector& selector, WorkMeter& meter);

}  // namespace oplens
