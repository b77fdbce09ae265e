#pragma once

#include "core/ir/bodies.h"
#include "core/support/backend_run.h"
#include "core/support/stack.h"

// What happens to a model on a runtime: will it run, where does each node go, and why? See also place/partitions.h
// and op_question.h.
namespace oplens {

// A finding in words. The rule has the id and the upstream source.
struct Reason {
  // The rule's sentence, then what was seen.
  std::string Message() const;

  Finding finding;
  const Profile* profile = nullptr;
  const Rule* rule = nullptr;
  std::string seen;  // "the input is 25 x 5 x 96"; may be empty.
  string_view hint;  // The rule's, if it is true of this node.
  NodeId node = kNoNode;
};

// The verdicts for one model on one stack of backends. Immutable; the model must outlive it.
class SupportReport {
 public:
  const Model& model() const { return *model_; }
  const Stack& stack() const { return stack_; }
  // The backend that verdicts and partitions are about, and what it made of the model.
  const Profile& profile() const { return stack_[stack_.first()]; }
  const BackendRun& first_run() const { return runs_[stack_.first()]; }
  const Rule& rule(const Finding& finding) const { return stack_[finding.backend][finding.rule]; }

  Outcome outcome() const { return outcome_; }
  // One for each of the model's signatures.
  std::span<const Outcome> signature_outcomes() const { return signature_outcomes_; }
  // The graphs that run when a signature is called.
  std::vector<GraphId> GraphsOf(const Signature& signature) const;
  // Findings that no node is to blame for, or faults of which no backend says what they do. The worst come first.
  std::span<const Reason> model_reasons() const { return model_reasons_; }

  const Judgement& judgement(NodeId node) const { return judgements_[judgement_id(node)]; }
  // For grouping nodes by cause: few judgements serve all nodes.
  JudgementId judgement_id(NodeId node) const { return node_judgements_[Index(node)]; }
  Verdict verdict(NodeId node) const { return judgement(node).verdict; }
  // A graph that never runs counts for nothing, unless the runtime refuses to load it.
  bool runs(GraphId graph) const { return runs_graph_[Index(graph)]; }
  // Of the nodes in graphs that run.
  uint32_t count(Verdict verdict) const { return counts_[Index(verdict)]; }
  // The first backend of the stack that claims the node; null if it is left to one that the stack does not name.
  const Profile* RunsOn(NodeId node) const;

  // Every finding in words, the worst first. Takes some microseconds a node.
  std::vector<Reason> Explain(NodeId node) const;
  // The first backend's own nodes that it becomes, in order; empty if it stays as it is, or they are unknown.
  std::vector<string_view> Becomes(NodeId node) const {
    return first_run().rewriting().Becomes(node, verdict(node) != Verdict::kUnsupported);
  }

 private:
  friend class Analysis;

  SupportReport(const Model& model, Stack stack) : model_(&model), stack_(std::move(stack)) {}

  const Model* model_;
  std::shared_ptr<const Model> with_scales_;  // From WithOperandScales. If set, it is what the backends judge.
  Stack stack_;
  std::vector<BackendRun> runs_;
  Judgements judgements_;
  std::vector<JudgementId> node_judgements_;
  std::vector<Reason> model_reasons_;
  CallGraph calls_;
  std::vector<bool> runs_graph_;
  Outcome outcome_ = Outcome::kRuns;
  std::vector<Outcome> signature_outcomes_;
  std::array<uint32_t, 3> counts_{};
};

enum class Purpose : uint8_t {
  kVerdicts,
  kGraph,     // The placed graph has all its nodes, even if a sample of them would settle the verdicts.
  kQuestion,  // What the model leaves out is unknown rather than absent.
};

// `faults` are the model's, from Validate. A caller that has its `fingerprints` saves taking them again. Fails as
// CheckFormat does if a profile does not take the model's format, or with the interrupt's error.
absl::StatusOr<SupportReport> Analyze(const Model& model, const Stack& stack, std::span<const Fault> faults,
                                      const Interrupt& interrupt = NeverInterrupt, Purpose purpose = Purpose::kVerdicts,
                                      const Fingerprints* fingerprints = nullptr);

// The nodes that have one finding.
struct Cause {
  Finding finding;
  std::vector<NodeId> nodes;    // In file order.
  uint32_t follower_count = 0;  // Of further nodes, which only fall with these.
};

// By effect, the worst first. Then the first backend's come before its fallback's, a node's own refusal before the
// partitions that it costs, and more nodes before fewer.
std::vector<Cause> FindCauses(const SupportReport& report);

}  // namespace oplens
