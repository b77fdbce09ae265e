// Says what a measure found, in the user's words.
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <cmath>

#include "core/support/facts/measurer.h"

namespace oplens {
namespace {

using Kind = Datum::Kind;

constexpr size_t kMostShown = 8;  // Of a list's items.

std::vector<std::string> ItemTexts(const Reading& reading) {
  std::vector<std::string> texts;
  for (const Datum& item : reading.items) {
    texts.push_back(texts.size() == kMostShown ? "..." : item.is_unknown() ? "?" : DatumText(item));
    if (texts.size() > kMostShown) break;
  }
  return texts;
}

std::string ValueText(const Reading& reading, bool are_sizes) {
  if (!reading.is_list) return DatumText(reading.items[0]);
  if (reading.items.empty()) return "none";
  if (are_sizes || reading.items.size() == 1) return absl::StrJoin(ItemTexts(reading), " x ");
  return absl::StrCat("[", absl::StrJoin(ItemTexts(reading), ", "), "]");
}

std::string ShapeText(const Reading& shape) {
  if (shape.is_unknown()) return "of unknown shape";
  if (shape.items.empty()) return "a scalar";
  return absl::StrCat(shape.items.size() == 1 ? "a vector of " : "", ValueText(shape, true));
}

std::string Inflect(string_view noun, bool is_plural) {
  return absl::StrReplaceAll(noun, {{"{s}", is_plural ? "s" : ""}});
}

// "the scales of x are [1, 2]".
std::string Equate(string_view noun, const Reading& reading, string_view value) {
  const bool is_plural = reading.is_list && reading.items.size() != 1;
  return absl::StrCat(Inflect(noun, is_plural), is_plural && absl::StrContains(noun, "{s}") ? " are " : " is ", value);
}

class Wording {
 public:
  explicit Wording(Measurer& measurer) : measurer_(measurer) {}

  std::string Clause(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item) {
    const Fact& fact = *measure.fact;
    if (std::string own = fact.details.explain ? fact.details.explain({measurer_.node(), measure, slot.value}) : "";
        !own.empty())
      return Fill(own, measure, slot);
    const auto [first, second] = std::pair<string_view, string_view>(absl::StrSplit(fact.phrase, '|'));
    if (fact.gives == Gives::kBool) {
      if (reading.is_unknown()) return absl::StrCat("it is not known whether ", Fill(first, measure, slot));
      return Fill(reading.items[0].number != 0 ? first : second, measure, slot);
    }
    Reading whole;
    measurer_.AskFact(measure, slot, whole);
    const bool is_derived = !measure.steps.empty() && measure.steps.back().key >= Key::kSort;
    if (fact.name == "shape") {
      std::string clause = absl::StrCat(OperandText(slot), " is ", ShapeText(whole));
      if (!is_derived || whole.is_unknown()) return clause;
      const bool are_sizes = measure.steps.back().key < Key::kTimes;
      return absl::StrCat(clause, ", so ", Equate(Noun(measure, slot, true), reading, ValueText(reading, are_sizes)));
    }
    if (!second.empty() && !is_derived && !reading.is_unknown()) {
      const std::string value = fact.name == "inferred_shape" ? ShapeText(reading) : ValueText(reading, false);
      return absl::StrReplaceAll(Fill(second, measure, slot), {{"{value}", value}, {"{s}", value == "1" ? "" : "s"}});
    }
    const std::string noun = Noun(measure, slot, false);
    if (whole.is_absent() && measure.steps.back().key == Key::kDefault) return Equate(noun, reading, "not set");
    if (reading.items.size() <= kMostShown || !item) return Equate(noun, reading, ValueText(reading, false));
    return absl::StrCat(Inflect(noun, false), " at position ", *item, " is ", DatumText(reading.items[*item]));
  }

 private:
  // The operand's name in the schema, or else its position.
  std::string OperandText(const Slot& slot) const {
    using enum OperandRef::Kind;
    if (!slot.ref) return "the model";
    const OperandRef& ref = *slot.ref;
    if (ref.kind == kFirstAccess) return "the variable's first value";
    const std::span<const ValueId> values = slot.is_unknown ? std::span<const ValueId>() : measurer_.Resolve(ref);
    const int64_t position = ref.first + (ref.follows_each ? measurer_.each().member * ref.step : slot.member);
    if (ref.kind == kIntermediates) return absl::StrCat("intermediate tensor ", position);
    if (ref.kind == kProducerInputs)
      return absl::StrCat("input ", position, ref.producers > 1 ? " of a node" : " of the node", " before ",
                          ref.name.empty() ? "it" : ref.name);
    const string_view side = ref.kind == kInputs || ref.kind == kGraphInputs ? "input " : "output ";
    if (ref.kind > kIntermediates) return absl::StrCat(side, position, " of ", ref.name);
    const ValueId* place = values.empty() ? nullptr : &values[slot.member];
    for (const Side group_side : {Side::kInputs, Side::kOutputs}) {
      for (const auto& [schema, members] : measurer_.node().Groups(group_side)) {
        if (!schema || !place || place < members.data() || place >= members.data() + members.size()) continue;
        if (schema->arity != Arity::kVariadic) return OperandNameText(schema->name);
        const bool is_input = group_side == Side::kInputs;
        return absl::StrCat(is_input ? "input " : "output ",
                            place - (is_input ? measurer_.node().inputs() : measurer_.node().outputs()).data());
      }
    }
    return ref.kind == kNamed ? OperandNameText(ref.name) : absl::StrCat(side, position);
  }

  std::string Fill(string_view phrase, const Measure& measure, const Slot& slot) const {
    return absl::StrReplaceAll(phrase, {{"{of}", OperandText(slot)},
                                        {"{with}", measure.with ? OperandText({&*measure.with}) : ""},
                                        {"{name}", measure.name}});
  }

  std::string ArgumentText(const Argument& argument) {
    const Measure* measure = std::get_if<Measure>(&argument);
    if (!measure) return ValueText(measurer_.Take(argument), false);
    Slot slot = measure->fact->takes == Takes::kNode ? Slot{} : measurer_.each();
    measurer_.ForEachSlot(measure->of, [&](const Slot& named) { slot = named; });
    const std::string noun = Inflect(Noun(*measure, slot, false), measurer_.Take(argument).items.size() > 1);
    return !measure->steps.empty() && measure->steps.back().key >= Key::kTimes ? absl::StrCat("(", noun, ")") : noun;
  }

  // " along axes 1 and 2", or " from position 1 on".
  std::string PicksText(const Measure& measure, string_view one, string_view many) {
    std::string text;
    for (const auto& [key, argument] : measure.steps) {
      if (key == Key::kSort && measurer_.Take(argument).items[0].number != 0) text += " in ascending order";
      if (!Picks(key)) continue;
      const Reading positions = measurer_.Take(argument);
      if (positions.items.empty()) continue;
      const std::string where =
          positions.items[0].kind == Kind::kText
              ? absl::StrCat("the ", positions.items[0].text, positions.items[0].text == "spatial" ? " axes" : " axis")
              : absl::StrCat(positions.items.size() > 1 ? many : one, " ", JoinWords(ItemTexts(positions), "and"));
      absl::StrAppend(&text,
                      key == Key::kAt     ? (one == "axis" ? " along " : " at ")
                      : key == Key::kSkip ? " apart from "
                      : key == Key::kFrom ? " from "
                                          : " before ",
                      where, key == Key::kFrom && !measure.Has(Key::kTo) ? " on" : "");
    }
    return text;
  }

  // With {s} where the plural has one. `its` stands for the operand, which has just been named.
  std::string Noun(const Measure& measure, const Slot& slot, bool its) {
    std::string noun;
    if (measure.fact->name == "shape") {
      const Literal* at = measure.Setting(Key::kAt);
      const Datum only = at && at->items.size() == 1 && !measure.Has(Key::kSort) ? ToDatum(at->items[0]) : Datum();
      const AxisRole* role = FindAxisRole(only.text);
      const string_view thing = role ? role->noun : only.number == -1 ? "last size" : "size{s}";
      noun = its ? absl::StrCat("its ", thing) : absl::StrCat("the ", thing, " of ", OperandText(slot));
      if (!role && only.number != -1) noun += PicksText(measure, "axis", "axes");
    } else {
      Reading whole;
      measurer_.AskFact(measure, slot, whole);
      noun = Fill(measure.fact->phrase.substr(0, measure.fact->phrase.find('|')), measure, slot);
      if (whole.items.size() > 1) noun += PicksText(measure, "position", "positions");
    }
    for (const auto& [key, argument] : measure.steps) {
      if (key == Key::kOnly) noun = absl::StrCat("the ", ArgumentText(argument), "s among ", Inflect(noun, true));
      if (key == Key::kRound) absl::StrAppend(&noun, ", rounded ", ArgumentText(argument), ",");
      if (Calculates(key)) {
        absl::StrAppend(&noun,
                        key == Key::kOver && (measure.Has(Key::kPlus) || measure.Has(Key::kMinus)) ? ", all " : " ",
                        kKeyNames[Index(key)], " ", ArgumentText(argument));
      }
      if (key != Key::kReduce) continue;
      const std::string how =
          absl::StrReplaceAll(ArgumentText(argument), {{"min", "least"}, {"max", "greatest"}, {"count", "number"}});
      noun = absl::StrCat("the ", how, " of ", Inflect(noun, true));
    }
    return noun;
  }

  Measurer& measurer_;
};

}  // namespace

std::string Measurer::Clause(const Measure& measure, const Slot& slot, const Reading& reading,
                             std::optional<size_t> item) {
  return Wording(*this).Clause(measure, slot, reading, item);
}

std::string DatumText(const Datum& datum) {
  constexpr size_t kMostBytes = 100;
  constexpr double kLargestExact = 1e15;
  if (datum.is_unknown()) return "unknown";
  if (datum.kind == Kind::kBool) return datum.number != 0 ? "true" : "false";
  if (datum.kind == Kind::kText) return datum.text.empty() ? "empty" : ToUtf8(datum.text.substr(0, kMostBytes));
  const bool is_whole = std::abs(datum.number) < kLargestExact && datum.number == std::trunc(datum.number);
  if (is_whole) return absl::StrCat(static_cast<int64_t>(datum.number));
  return datum.kind == Kind::kFloat ? NumberText(static_cast<float>(datum.number)) : NumberText(datum.number);
}

std::string OperandNameText(string_view name) {
  constexpr string_view kPlainWords[] = {"input", "output", "filter", "bias", "condition"};
  return std::ranges::count(kPlainWords, name) > 0 ? absl::StrCat("the ", name)
                                                   : absl::StrCat("\"", ToUtf8(name), "\"");
}

}  // namespace oplens
