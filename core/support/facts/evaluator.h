#pragma once

#include "core/base/interrupt.h"
#include "core/support/profile.h"

namespace oplens {

// Ordered so that "and" is the minimum and "or" the maximum.
enum class Truth : uint8_t { kFalse, kUnknown, kTrue };

// Counts work, and now and then asks whether to stop, which it does by throwing StatusError.
class Pacer {
 public:
  explicit Pacer(Interrupt interrupt = NeverInterrupt) : interrupt_(std::move(interrupt)) {}

  void Tick(size_t work = 1) {
    work_ += work;
    if (work_ < kStride) return;
    work_ = 0;
    if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
  }

 private:
  static constexpr size_t kStride = 1 << 14;
  Interrupt interrupt_;
  size_t work_ = 0;
};

// A rule that looks beyond a node's signature, with what the signature does settle. Bit i is of the rule's i-th `each`
// operand, or bit 0 of the node; there are none for operands past the 64th.
struct Residue {
  RuleId rule;
  uint64_t holds = 0;
  uint64_t applies = 0;  // Its `when` holds.
};

// Applies tests to one node.
class Evaluator {
 public:
  // A fact that reads more than `most_read` is not measured, and is unknown.
  Evaluator(const Subject& subject, Pacer& pacer, Reads most_read = Reads::kAnything)
      : subject_(subject), pacer_(pacer), most_read_(most_read) {}

  const Subject& subject() const { return subject_; }
  // Turns to another node of the same model. `folds` is as in Subject.
  void MoveTo(NodeId node, std::span<const uint8_t> folds) {
    subject_.node = node;
    subject_.folds = folds;
  }

  // A `when` list, in which a test with nothing to measure is false.
  Truth When(const Tests& tests);
  // With `seen`, also says what stood in the way: "scale_ratio(y) is 512".
  Truth Holds(const Rule& rule, std::string* seen = nullptr);

  // What is left of a rule once the facts that may be read are known, and the rule's truth from that.
  Residue Reduce(RuleId rule);
  Truth Holds(const Residue& residue);

  // The operands that `ref` names; empty if the node has none such.
  std::span<const ValueId> Resolve(const OperandRef& ref) const;
  // The readings of all the measure's operands, joined.
  Reading Read(const Measure& measure);

  // The most that facts have looked at, or would have, since the last call.
  Reads TakeReads() { return std::exchange(reads_, Reads::kTypes); }

 private:
  // Where a reading came from, for messages.
  struct Slot {
    const OperandRef* ref = nullptr;
    size_t member = 0;
    ValueId value = kNoValue;
  };

  template <typename Visit>
  void ForEachSlot(const std::vector<OperandRef>& refs, Visit visit) const;
  template <typename Visit>
  void ForEachReading(const Measure& measure, Visit visit);
  bool ReadSlot(const Measure& measure, ValueId value, Reading& out);

  // Absent if there was nothing to measure.
  std::optional<Truth> Run(const Test& test);
  Truth Required(const Test& test);
  Truth Compare(const Measure& measure, const Slot& slot, const Reading& reading, const Comparison& comparison);
  // Visits the bit of each of the rule's `each` operands while `each_` is that operand.
  template <typename Visit>
  void ForEachTurn(const Rule& rule, Visit visit);
  Truth HoldsOnce(const Rule& rule, bool is_known_to_apply = false);

  std::string SlotText(const Slot& slot) const;
  void Note(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item = {});
  void NoteAll(const Measure& measure);

  Subject subject_;
  Pacer& pacer_;
  Reads most_read_;
  Slot each_;
  std::array<Reading, 2> scratch_;  // Kept, so that measuring allocates nothing.
  size_t depth_ = 0;
  Reads reads_ = Reads::kTypes;
  std::vector<std::string>* notes_ = nullptr;
};

Datum ToDatum(const Literal::Item& item);
std::string DatumText(const Datum& datum);

}  // namespace oplens
