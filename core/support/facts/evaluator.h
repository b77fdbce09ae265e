#pragma once

#include "core/support/facts/measurer.h"

namespace oplens {

// Ordered so that "and" is the minimum and "or" the maximum.
enum class Truth : uint8_t { kFalse, kUnknown, kTrue };

// A rule that needs more than a node's fingerprint, such as its scales, with the parts that the fingerprint does
// decide. Those are then skipped for all nodes that share it. Bit i stands for the i-th operand of the rule's `each`,
// or bit 0 for the node if it has no `each`. Operands past the 64th are always tested.
struct DeferredRule {
  RuleId rule;
  uint64_t holds = 0;
  uint64_t applies = 0;  // Its `when` holds.
};

// Applies tests to one node.
class Evaluator : public Measurer {
 public:
  // A fact that reads more than `most_read` is unknown.
  Evaluator(const Subject& subject, WorkMeter& meter, Reads most_read = Reads::kAnything)
      : Measurer(subject, meter, most_read) {}

  // Turns to another node of the same model. `folds` is as in Subject.
  void MoveTo(NodeId node, std::span<const uint8_t> folds) {
    node_.subject_.node = node;
    node_.subject_.folds = folds;
  }

  // A `when` list, in which a test with nothing to measure, or to compare with, is false.
  Truth When(const Tests& tests);
  // The same for a fault: tests without `of` measure the value that has it, if there is one.
  Truth When(const Tests& tests, ValueId faulty);
  // With `seen`, also says what stood in the way: `"y" is int8`.
  Truth Holds(const Rule& rule, std::string* seen = nullptr);

  // Decides the parts of a rule that read at most `most_read`.
  DeferredRule Defer(RuleId rule);
  // Decides the other parts.
  Truth Holds(const DeferredRule& deferred);

  // The readings of all the measure's operands, joined. Under `support-op`, an unknown item is added if they
  // used an attribute that the question did not give.
  Reading Read(const Measure& measure);

  // How much the facts wanted to read since the last call, including what `most_read` denied them.
  Reads TakeReads() { return std::exchange(wanted_, Reads::kTypes); }

 private:
  // `if_absent` is the result when there is nothing to test, such as the type of a bias that the node lacks.
  Truth Run(const Test& test, Truth if_absent);
  std::optional<Truth> Compare(const Measure& measure, const Slot& slot, const Reading& reading,
                               const Comparison& comparison);
  // Sets `each_` to each operand of the rule's `each` in turn, and passes `visit` its bit of a DeferredRule.
  template <typename Visit>
  void ForEachOperand(const Rule& rule, Visit visit);
  Truth HoldsOnce(const Rule& rule, bool is_known_to_apply = false);

  void Note(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item = {});
  void NoteAll(const Measure& measure);

  std::vector<std::string>* notes_ = nullptr;
};

}  // namespace oplens
