#pragma once

#include "core/support/facts/node_view.h"

namespace oplens {

// One of the operands that a test names.
struct Slot {
  const OperandRef* ref = nullptr;  // Null for a fact of the node.
  size_t member = 0;
  ValueId value = kNoValue;
  bool is_unknown = false;  // Finding it would read more than may be read.
};

// Evaluates measures on one node: finds the operands, reads the fact, and applies keys such as `at` and `times`.
class Measurer {
 public:
  // What would read more than `most_read` is unknown.
  Measurer(const Subject& subject, WorkMeter& meter, Reads most_read)
      : node_(subject, meter), most_read_(subject.is_question ? Reads::kTypes : most_read) {}

  const Subject& subject() const { return node_.subject_; }
  NodeView& node() { return node_; }
  const Slot& each() const { return each_; }
  // The operands that `ref` names; empty if the node has none such.
  std::span<const ValueId> Resolve(const OperandRef& ref) const;
  // The readings of all the measure's operands, joined.
  Reading Take(const Measure& measure);
  Reading Take(const Argument& argument);
  // The fact's own answer. Returns false if an operand that it needs is absent.
  bool AskFact(const Measure& measure, const Slot& slot, Reading& out);
  // `the input is 25 x 5 x 96, so its height is 25`. Of a long list it shows just `item`. Empty if the fact is nothing
  // that a user could act on.
  std::string Clause(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item);

  // Visits an absent operand too.
  template <typename Visit>
  void ForEachSlot(const std::vector<OperandRef>& refs, Visit visit) {
    for (const OperandRef& ref : refs) {
      if (!MayResolve(ref)) {
        visit(Slot{.ref = &ref, .is_unknown = true});
        continue;
      }
      const std::span<const ValueId> values = Resolve(ref);
      if (values.empty()) visit(Slot{&ref});
      for (size_t i = 0; i < values.size(); ++i) visit(Slot{&ref, i, values[i]});
    }
  }

 protected:
  // Visits each operand to which the measure applies, with what it finds there.
  template <typename Visit>
  void ForEachReading(const Measure& measure, Visit visit) {
    const auto read = [&](const Slot& slot) {
      Reading reading;
      if (!AskFact(measure, slot, reading)) return;
      if (!measure.steps.empty()) ApplySteps(measure, slot, reading);
      if (!reading.is_absent()) visit(slot, reading);
    };
    if (!measure.of.empty()) return ForEachSlot(measure.of, read);
    read(measure.fact->takes == Takes::kNode ? Slot{} : each_);
  }

  // Records that something wants to read this much.
  bool MayRead(Reads reads);
  bool MayResolve(const OperandRef& ref) {
    using enum OperandRef::Kind;
    if (ref.kind < kIntermediates) return true;
    const bool is_none = ref.kind == kIntermediates && subject().model.intermediates(subject().node).empty();
    return MayRead(is_none ? Reads::kStorage : Reads::kAnything);
  }

  NodeView node_;
  Reads most_read_;
  Reads wanted_ = Reads::kTypes;
  Slot each_;  // The operand that the rule's `each` has reached.

 private:
  void ApplySteps(const Measure& measure, const Slot& slot, Reading& reading);
  // The positions that a role or a list stands for; unknown if they are.
  Reading Positions(const Argument& argument, const Measure& measure, const Slot& slot, size_t length);
};

// `the input` or `"y"`.
std::string OperandNameText(string_view name);

}  // namespace oplens
