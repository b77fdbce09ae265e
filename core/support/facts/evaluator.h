#pragma once

#include "core/support/facts/gauge.h"
#include "core/support/facts/wording.h"

namespace oplens {

// Ordered so that "and" is the minimum and "or" the maximum.
enum class Truth : uint8_t { kFalse, kUnknown, kTrue };

// A rule that looks beyond a node's fingerprint, with what the fingerprint does settle. Bit i is of the rule's i-th
// `each` operand, or bit 0 of the node; there are none for operands past the 64th.
struct DeferredRule {
  RuleId rule;
  uint64_t holds = 0;
  uint64_t applies = 0;  // Its `when` holds.
};

// Applies tests to one node.
class Evaluator : public Gauge {
 public:
  // A fact that reads more than `most_read` is unknown.
  Evaluator(const Subject& subject, WorkMeter& meter, Reads most_read = Reads::kAnything)
      : Gauge(subject, meter, most_read) {}

  // Turns to another node of the same model. `folds` is as in Subject.
  void MoveTo(NodeId node, std::span<const uint8_t> folds) {
    node_.subject_.node = node;
    node_.subject_.folds = folds;
  }

  // A `when` list, in which a test with nothing to measure, or to compare with, is false.
  Truth When(const Tests& tests);
  // With `seen`, also says what stood in the way: `"y" is int8`.
  Truth Holds(const Rule& rule, std::string* seen = nullptr);

  // What is left of a rule once the facts that may be read are known, and the rule's truth from that.
  DeferredRule Reduce(RuleId rule);
  Truth Holds(const DeferredRule& deferred);

  // The readings of all the measure's operands, joined. In a question, one that rests on a default ends in an unknown.
  Reading Read(const Measure& measure);

  // The most that facts have looked at, or would have, since the last call.
  Reads TakeReads() { return std::exchange(wanted_, Reads::kTypes); }

 private:
  // `if_absent` is the truth of what cannot be measured or compared.
  Truth Run(const Test& test, Truth if_absent);
  std::optional<Truth> Compare(const Measure& measure, const Slot& slot, const Reading& reading,
                               const Comparison& comparison);
  // Visits the bit of each of the rule's `each` operands while `each_` is that operand.
  template <typename Visit>
  void ForEachTurn(const Rule& rule, Visit visit);
  Truth HoldsOnce(const Rule& rule, bool is_known_to_apply = false);

  void Note(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item = {});
  void NoteAll(const Measure& measure);

  std::vector<std::string>* notes_ = nullptr;
};

}  // namespace oplens
