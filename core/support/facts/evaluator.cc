#include "core/support/facts/evaluator.h"

#include <absl/strings/str_join.h>

#include <cmath>
#include <limits>

#include "core/ir/operands.h"

namespace oplens {
namespace {

using Kind = Datum::Kind;

constexpr size_t kMostShown = 8;  // Of a list's items, and of the notes on one rule.

Truth ToTruth(bool holds) { return holds ? Truth::kTrue : Truth::kFalse; }
Truth Not(Truth truth) { return truth == Truth::kUnknown ? truth : ToTruth(truth == Truth::kFalse); }

// `relation` is kIs or compares numbers.
[[gnu::always_inline]] inline Truth Relate(const Datum& item, Relation relation, const Datum& limit) {
  if (item.kind == Kind::kUnknown || limit.kind == Kind::kUnknown) return Truth::kUnknown;
  if (item.kind == Kind::kText || limit.kind == Kind::kText) {
    return ToTruth(relation == Relation::kIs && item.kind == limit.kind && item.text == limit.text);
  }
  const bool rounds = item.kind == Kind::kFloat && std::abs(limit.number) <= std::numeric_limits<float>::max();
  const double bound = rounds ? static_cast<float>(limit.number) : limit.number;
  switch (relation) {
    case Relation::kMin:
      return ToTruth(item.number >= bound);
    case Relation::kMax:
      return ToTruth(item.number <= bound);
    case Relation::kAbove:
      return ToTruth(item.number > bound);
    case Relation::kBelow:
      return ToTruth(item.number < bound);
    case Relation::kMultipleOf:
      return ToTruth(std::fmod(item.number, bound) == 0);
    default:
      return ToTruth(item.number == bound);
  }
}

Datum ToDatum(const Datum& datum) { return datum; }
using oplens::ToDatum;

// `limits` is a Literal or a Reading. Sets `culprit` to the item that decided, where one did.
template <typename Limits>
Truth RelateAll(const Reading& reading, Relation relation, const Limits& limits, std::optional<size_t>& culprit) {
  const bool negates = relation == Relation::kIsNot || relation == Relation::kNotIn;
  // One value cannot equal a list, so `"is": [2, 4]` can only mean either.
  const bool is_choice = std::is_same_v<Limits, Literal> && !reading.is_list && reading.items.size() == 1 &&
                         (negates || relation == Relation::kIs);
  const bool is_set = is_choice || IsMembership(relation);
  const Relation basic = negates || is_set ? Relation::kIs : relation;
  Truth all = Truth::kTrue;
  if (limits.is_list && !is_set) {  // Item by item.
    if (!reading.is_list && reading.items[0].kind == Kind::kUnknown) return Truth::kUnknown;
    if (reading.items.size() != limits.items.size()) return ToTruth(negates);
    for (size_t i = 0; i < reading.items.size(); ++i) {
      all = std::min(all, Relate(reading.items[i], basic, ToDatum(limits.items[i])));
    }
    return negates ? Not(all) : all;
  }
  const std::span<const Datum> items = reading.items;
  const auto& bounds = limits.items;
  const Datum first = bounds.empty() ? Datum{} : ToDatum(bounds[0]);  // Most tests have one, and lists can be long.
  for (size_t i = 0; i < items.size() && all != Truth::kFalse; ++i) {
    Truth any = bounds.empty() ? Truth::kFalse : Relate(items[i], basic, first);
    for (size_t j = 1; j < bounds.size(); ++j) any = std::max(any, Relate(items[i], basic, ToDatum(bounds[j])));
    if (negates) any = Not(any);
    if (any < all) culprit = i;
    all = std::min(all, any);
  }
  return all;
}

std::span<const ValueId> OneOf(std::span<const ValueId> values, size_t position) {
  return position < values.size() ? values.subspan(position, 1) : values.first(0);
}

// Keeps the items at these positions, less any that the list lacks.
void Pick(const std::vector<int64_t>& positions, Reading& reading) {
  if (!reading.is_list && !reading.items.empty() && reading.items[0].kind == Kind::kUnknown) return;
  const auto size = std::ssize(reading.items);
  for (int64_t position : positions) {
    if (position < 0) position += size;
    if (position >= 0 && position < size) reading.items.push_back(reading.items[position]);
  }
  reading.items.erase(reading.items.begin(), reading.items.begin() + size);
  reading.is_list = positions.size() > 1;
}

}  // namespace

Datum ToDatum(const Literal::Item& item) {
  if (const std::string* text = std::get_if<std::string>(&item)) return {Kind::kText, 0, *text};
  if (const double* number = std::get_if<double>(&item)) return {Kind::kNumber, *number};
  return {Kind::kBool, std::get<bool>(item) ? 1.0 : 0.0};
}

std::string DatumText(const Datum& datum) {
  constexpr size_t kMostBytes = 100;
  constexpr double kLargestExact = 1e15;
  switch (datum.kind) {
    case Kind::kUnknown:
      return "unknown";
    case Kind::kBool:
      return datum.number != 0 ? "true" : "false";
    case Kind::kText:
      return datum.text.empty() ? "empty" : ToUtf8(datum.text.substr(0, kMostBytes));
    default:
      if (std::abs(datum.number) < kLargestExact && datum.number == std::trunc(datum.number)) {
        return absl::StrCat(static_cast<int64_t>(datum.number));
      }
      return datum.kind == Kind::kFloat ? NumberText(static_cast<float>(datum.number)) : NumberText(datum.number);
  }
}

std::span<const ValueId> Evaluator::Resolve(const OperandRef& ref) const {
  const Model& model = subject_.model;
  if (ref.kind == OperandRef::Kind::kNamed) {
    const OpSchema* schema = model.op(subject_.node).schema;
    if (!schema) return {};
    for (const Side side : {Side::kInputs, Side::kOutputs}) {
      const std::vector<OperandSchema>& operands = side == Side::kInputs ? schema->inputs : schema->outputs;
      bool has_fixed_place = true;
      for (size_t i = 0; i < operands.size(); ++i) {
        has_fixed_place &= operands[i].arity != Arity::kVariadic;
        if (operands[i].name != ref.text) continue;
        if (!has_fixed_place) return GroupOperands(model, subject_.node, side)[i].values;
        return OneOf(side == Side::kInputs ? model.inputs(subject_.node) : model.outputs(subject_.node), i);
      }
    }
    return {};
  }
  const auto all = ref.kind == OperandRef::Kind::kInputs ? model.inputs(subject_.node) : model.outputs(subject_.node);
  return ref.position ? OneOf(all, *ref.position) : all;
}

template <typename Visit>
void Evaluator::ForEachSlot(const std::vector<OperandRef>& refs, Visit visit) const {
  for (const OperandRef& ref : refs) {
    const std::span<const ValueId> values = Resolve(ref);
    if (values.empty()) visit(Slot{&ref});
    for (size_t i = 0; i < values.size(); ++i) visit(Slot{&ref, i, values[i]});
  }
}

template <typename Visit>
void Evaluator::ForEachReading(const Measure& measure, Visit visit) {
  // One test measures at most two things at once.
  Reading& reading = scratch_[depth_];
  const auto read = [&](const Slot& slot) {
    reading.items.clear();
    reading.is_list = false;
    if (!ReadSlot(measure, slot.value, reading)) return;
    ++depth_;
    visit(slot, reading);
    --depth_;
  };
  if (measure.of.empty()) return read(measure.fact->takes == Takes::kNode ? Slot{} : each_);
  ForEachSlot(measure.of, read);
}

bool Evaluator::ReadSlot(const Measure& measure, ValueId value, Reading& out) {
  const Fact& fact = *measure.fact;
  if (value == kNoValue && fact.takes != Takes::kNode && fact.takes != Takes::kSlot) return false;
  subject_.value = value;
  subject_.name = measure.name;
  if (measure.with) {
    const std::span<const ValueId> others = Resolve(*measure.with);
    if (others.empty() || others[0] == kNoValue) return false;
    subject_.other = others[0];
  }
  if (subject_.is_bare && fact.reads != Reads::kTypes) {
    out.Unknown();
  } else {
    reads_ = std::max(reads_, fact.reads);
    fact.reads > most_read_ ? out.Unknown() : fact.measure(subject_, out);
  }
  pacer_.Tick(1 + out.items.size());
  if (!measure.at.empty()) Pick(measure.at, out);
  return out.is_list || !out.items.empty();
}

Reading Evaluator::Read(const Measure& measure) {
  Reading all;
  subject_.used_default = false;
  ForEachReading(measure, [&](const Slot&, const Reading& reading) {
    all.items.insert(all.items.end(), reading.items.begin(), reading.items.end());
  });
  if (subject_.used_default) all.Unknown();
  return all;
}

Truth Evaluator::Compare(const Measure& measure, const Slot& slot, const Reading& reading,
                         const Comparison& comparison) {
  std::optional<size_t> culprit;
  if (const Literal* literal = std::get_if<Literal>(&comparison.limit)) {
    pacer_.Tick(reading.items.size() * literal->items.size());
    const Truth truth = RelateAll(reading, comparison.relation, *literal, culprit);
    if (truth != Truth::kTrue) Note(measure, slot, reading, culprit);
    return truth;
  }
  const auto& other = std::get<Measure>(comparison.limit);
  Truth all = Truth::kTrue;
  ForEachReading(other, [&](const Slot& other_slot, const Reading& limits) {
    const Truth truth = RelateAll(reading, comparison.relation, limits, culprit);
    all = std::min(all, truth);
    if (truth == Truth::kTrue) return;
    Note(measure, slot, reading, culprit);
    Note(other, other_slot, limits);
  });
  return all;
}

std::optional<Truth> Evaluator::Run(const Test& test) {
  std::optional<Truth> all;
  subject_.used_default = false;
  ForEachReading(test.measure, [&](const Slot& slot, const Reading& reading) {
    for (const Comparison& comparison : test.comparisons) {
      all = std::min(all.value_or(Truth::kTrue), Compare(test.measure, slot, reading, comparison));
    }
  });
  return all;
}

Truth Evaluator::Required(const Test& test) {
  const Truth holds = Run(test).value_or(Truth::kTrue);
  return holds == Truth::kFalse && subject_.used_default ? Truth::kUnknown : holds;
}

Truth Evaluator::When(const Tests& tests) {
  Truth all = Truth::kTrue;
  for (const Test& test : tests) {
    all = std::min(all, Run(test).value_or(Truth::kFalse));
    if (all == Truth::kFalse) break;
  }
  return all;
}

template <typename Visit>
void Evaluator::ForEachTurn(const Rule& rule, Visit visit) {
  uint64_t bit = 1;
  if (rule.each.empty()) return visit(bit);
  ForEachSlot(rule.each, [&](const Slot& slot) {
    each_ = slot;
    if (slot.value != kNoValue) visit(bit);
    bit <<= 1;
  });
}

Residue Evaluator::Reduce(RuleId id) {
  const Rule& rule = subject_.profile[id];
  Residue residue{id};
  ForEachTurn(rule, [&](uint64_t bit) {
    const Truth applies = When(rule.when);
    if (TakeReads() <= most_read_ && applies == Truth::kTrue) residue.applies |= bit;
    const Truth holds = HoldsOnce(rule);
    if (TakeReads() <= most_read_ && holds == Truth::kTrue) residue.holds |= bit;
  });
  return residue;
}

Truth Evaluator::Holds(const Residue& residue) {
  const Rule& rule = subject_.profile[residue.rule];
  Truth all = Truth::kTrue;
  ForEachTurn(rule, [&](uint64_t bit) {
    if (!(residue.holds & bit)) all = std::min(all, HoldsOnce(rule, residue.applies & bit));
  });
  return all;
}

Truth Evaluator::HoldsOnce(const Rule& rule, bool is_known_to_apply) {
  const size_t earlier_notes = notes_ ? notes_->size() : 0;
  const Truth applies = is_known_to_apply ? Truth::kTrue : When(rule.when);
  Truth holds = Not(applies);
  for (const Tests& row : rule.rows) {
    if (holds == Truth::kTrue) break;
    Truth all = Truth::kTrue;
    for (const Test& test : row) {
      all = std::min(all, Required(test));
      if (all == Truth::kFalse && !notes_) break;
    }
    holds = std::max(holds, all);
  }
  if (!notes_) return holds;
  if (holds == Truth::kTrue) {
    notes_->resize(earlier_notes);
    return holds;
  }
  if (rule.rows.empty() && rule.shows.empty()) {
    for (const Test& test : rule.when) NoteAll(test.measure);
  }
  for (const Measure& measure : rule.shows) NoteAll(measure);
  return holds;
}

Truth Evaluator::Holds(const Rule& rule, std::string* seen) {
  std::vector<std::string> notes;
  notes_ = seen ? &notes : nullptr;
  Truth all = Truth::kTrue;
  ForEachTurn(rule, [&](uint64_t) { all = std::min(all, HoldsOnce(rule)); });
  notes_ = nullptr;
  if (seen) *seen = absl::StrJoin(notes, ", ");
  return all;
}

// The operand's name in the schema, or else its position.
std::string Evaluator::SlotText(const Slot& slot) const {
  const std::span<const ValueId> values = Resolve(*slot.ref);
  if (values.empty()) return slot.ref->text;
  const ValueId* place = &values[slot.member];
  for (const Side side : {Side::kInputs, Side::kOutputs}) {
    if (slot.ref->kind == (side == Side::kInputs ? OperandRef::Kind::kOutputs : OperandRef::Kind::kInputs)) continue;
    for (const auto& [schema, members] : GroupOperands(subject_.model, subject_.node, side)) {
      if (!schema || place < members.data() || place >= members.data() + members.size()) continue;
      if (schema->arity != Arity::kVariadic) return schema->name;
      return absl::StrCat(schema->name, "[", place - members.data(), "]");
    }
  }
  return slot.ref->position ? slot.ref->text : absl::StrCat(slot.ref->text, "[", slot.member, "]");
}

void Evaluator::Note(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item) {
  if (!notes_ || notes_->size() >= kMostShown) return;
  const Fact& fact = *measure.fact;
  std::vector<std::string> arguments;
  if (slot.ref) arguments.push_back(SlotText(slot));
  if (measure.with) arguments.push_back(SlotText({&*measure.with}));
  const bool is_attribute = fact.gives == Gives::kAnything && !measure.name.empty();
  if (!measure.name.empty() && !is_attribute && fact.names != Names::kFold) arguments.push_back(measure.name);
  std::string note(is_attribute ? measure.name : fact.name);
  if (!arguments.empty()) absl::StrAppend(&note, "(", absl::StrJoin(arguments, ", "), ")");
  if (!measure.at.empty()) absl::StrAppend(&note, "[", absl::StrJoin(measure.at, ","), "]");

  const std::span<const Datum> items = reading.items;
  if (!reading.is_list) {
    absl::StrAppend(&note, " is ", DatumText(items[0]));
  } else if (items.size() > kMostShown && item) {
    absl::StrAppend(&note, "[", *item, "] is ", DatumText(items[*item]));
  } else {
    const auto append = [](std::string* out, const Datum& datum) {
      *out += datum.kind == Kind::kUnknown ? "?" : DatumText(datum);
    };
    absl::StrAppend(&note, " is [", absl::StrJoin(items.first(std::min(items.size(), kMostShown)), ",", append),
                    items.size() > kMostShown ? ",...]" : "]");
  }
  if (subject_.used_default && is_attribute) note += " by default";
  if (std::ranges::count(*notes_, note) == 0) notes_->push_back(std::move(note));
}

void Evaluator::NoteAll(const Measure& measure) {
  ForEachReading(measure, [&](const Slot& slot, const Reading& reading) { Note(measure, slot, reading); });
}

}  // namespace oplens
