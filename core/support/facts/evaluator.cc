#include "core/support/facts/evaluator.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <cmath>
#include <limits>

namespace oplens {
namespace {

using Kind = Datum::Kind;

constexpr size_t kMostNotes = 8;

Truth ToTruth(bool holds) { return holds ? Truth::kTrue : Truth::kFalse; }
Truth Not(Truth truth) { return truth == Truth::kUnknown ? truth : ToTruth(truth == Truth::kFalse); }

// Compares one item with one limit. The caller turns `is_not`, `in` and `not_in` into `is`.
[[gnu::always_inline]] inline Truth Relate(const Datum& item, Relation relation, const Datum& limit) {
  if (relation >= Relation::kBroadcastsTo) {
    if (item.number == 1 || (relation == Relation::kBroadcastsWith && limit.number == 1)) return Truth::kTrue;
  }
  if (item.is_unknown() || limit.is_unknown()) return Truth::kUnknown;
  if (item.kind == Kind::kText || limit.kind == Kind::kText) {
    if (item.kind != limit.kind) return Truth::kFalse;
    return ToTruth(relation == Relation::kStartsWith ? absl::StartsWith(item.text, limit.text)
                                                     : relation == Relation::kIs && item.text == limit.text);
  }
  const bool rounds = item.kind == Kind::kFloat && std::abs(limit.number) <= std::numeric_limits<float>::max();
  const double bound = rounds ? static_cast<float>(limit.number) : limit.number;
  if (relation == Relation::kMin) return ToTruth(item.number >= bound);
  if (relation == Relation::kMax) return ToTruth(item.number <= bound);
  if (relation == Relation::kAbove) return ToTruth(item.number > bound);
  if (relation == Relation::kBelow) return ToTruth(item.number < bound);
  return ToTruth(relation == Relation::kMultipleOf ? std::fmod(item.number, bound) == 0 : item.number == bound);
}

Datum ToDatum(const Datum& datum) { return datum; }
using oplens::ToDatum;

// `limits` is a Literal or a Reading. Sets `culprit` to the item that decided, where one did.
template <typename Limits>
Truth RelateAll(const Reading& reading, Relation relation, const Limits& limits, std::optional<size_t>& culprit) {
  const bool negates = relation == Relation::kIsNot || relation == Relation::kNotIn;
  const Relation basic = relation <= Relation::kNotIn ? Relation::kIs : relation;
  const std::span<const Datum> items = reading.items;
  const auto& bounds = limits.items;
  Truth all = Truth::kTrue;
  if (limits.is_list && !IsMembership(relation)) {  // Item by item, from the end.
    if (reading.is_unknown()) return Truth::kUnknown;
    const bool may_differ =
        relation == Relation::kBroadcastsWith || (relation == Relation::kBroadcastsTo && items.size() < bounds.size());
    if (items.size() != bounds.size() && !may_differ) return ToTruth(negates);
    for (size_t i = 1; i <= std::min(items.size(), bounds.size()); ++i) {
      all = std::min(all, Relate(items[items.size() - i], basic, ToDatum(bounds[bounds.size() - i])));
    }
    return negates ? Not(all) : all;
  }
  const Datum first = bounds.empty() ? Datum{} : ToDatum(bounds[0]);  // Most tests have one, and lists can be long.
  if (relation >= Relation::kBroadcastsTo && first.is_unknown()) return Truth::kUnknown;
  for (size_t i = 0; i < items.size() && all != Truth::kFalse; ++i) {
    Truth any = bounds.empty() ? Truth::kFalse : Relate(items[i], basic, first);
    for (size_t j = 1; j < bounds.size(); ++j) any = std::max(any, Relate(items[i], basic, ToDatum(bounds[j])));
    if (negates) any = Not(any);
    if (any < all) culprit = i;
    all = std::min(all, any);
  }
  return all;
}

// States a shape once, with all that follows from it: "the input is 5 x 8, so its height is 5 and its width is 8".
std::string JoinNotes(const std::vector<std::string>& notes) {
  std::vector<std::pair<string_view, std::vector<std::string>>> groups;
  for (const std::string& note : notes) {
    const std::pair<string_view, string_view> parts = absl::StrSplit(note, absl::MaxSplits(", so ", 1));
    auto group = std::ranges::find_if(groups, [&](const auto& known) { return known.first == parts.first; });
    if (group == groups.end()) group = groups.insert(group, {parts.first, {}});
    if (!parts.second.empty()) group->second.emplace_back(parts.second);
  }
  return absl::StrJoin(groups, "; ", [](std::string* out, const auto& group) {
    absl::StrAppend(out, group.first, group.second.empty() ? "" : ", so ", JoinWords(group.second, "and"));
  });
}

}  // namespace

Reading Evaluator::Read(const Measure& measure) {
  node_.used_default_ = false;
  Reading all = Take(measure);
  if (node_.used_default_) all.Unknown();
  return all;
}

std::optional<Truth> Evaluator::Compare(const Measure& measure, const Slot& slot, const Reading& reading,
                                        const Comparison& comparison) {
  std::optional<size_t> culprit;
  if (const Literal* literal = std::get_if<Literal>(&comparison.limit)) {
    node_.meter().Tick(reading.items.size() * literal->items.size());
    Relation relation = comparison.relation;
    // One value never equals a list, so `"is": [2, 4]` there can only be meant as `in`.
    if (literal->is_list && !reading.is_list && relation <= Relation::kIsNot) {
      relation = relation == Relation::kIs ? Relation::kIn : Relation::kNotIn;
    }
    const Truth truth = RelateAll(reading, relation, *literal, culprit);
    if (truth != Truth::kTrue) Note(measure, slot, reading, culprit);
    return truth;
  }
  const auto& other = std::get<Measure>(comparison.limit);
  std::optional<Truth> all;
  ForEachReading(other, [&](const Slot& other_slot, const Reading& limits) {
    const Truth truth = RelateAll(reading, comparison.relation, limits, culprit);
    all = std::min(all.value_or(truth), truth);
    if (truth == Truth::kTrue) return;
    Note(measure, slot, reading, culprit);
    Note(other, other_slot, limits);
  });
  return all;
}

Truth Evaluator::Run(const Test& test, Truth if_absent) {
  std::optional<Truth> all;
  node_.used_default_ = false;
  ForEachReading(test.measure, [&](const Slot& slot, const Reading& reading) {
    for (const Comparison& comparison : test.comparisons) {
      all = std::min(all.value_or(Truth::kTrue), Compare(test.measure, slot, reading, comparison).value_or(if_absent));
    }
  });
  return all.value_or(if_absent);
}

Truth Evaluator::When(const Tests& tests) {
  Truth all = Truth::kTrue;
  for (const Test& test : tests) {
    all = std::min(all, Run(test, Truth::kFalse));
    if (all == Truth::kFalse) break;
  }
  return all;
}

Truth Evaluator::When(const Tests& tests, ValueId faulty) {
  const OperandRef unnamed;
  each_ = {.ref = &unnamed, .value = faulty};
  const Truth truth = When(tests);
  each_ = {};
  return truth;
}

template <typename Visit>
void Evaluator::ForEachOperand(const Rule& rule, Visit visit) {
  uint64_t bit = 1;
  if (rule.each.empty()) return visit(bit);
  ForEachSlot(rule.each, [&](const Slot& slot) {
    if (slot.is_unknown) bit = 0;  // It may stand for several operands, so later ones have no fixed bit.
    each_ = slot;
    if (slot.value != kNoValue || slot.is_unknown) visit(bit);
    bit <<= 1;
  });
  each_ = {};
}

DeferredRule Evaluator::Defer(RuleId id) {
  const Rule& rule = subject().profile[id];
  DeferredRule deferred{id};
  ForEachOperand(rule, [&](uint64_t bit) {
    const Truth applies = When(rule.when);
    if (TakeReads() <= most_read_ && applies == Truth::kTrue) deferred.applies |= bit;
    const Truth holds = HoldsOnce(rule);
    if (TakeReads() <= most_read_ && holds == Truth::kTrue) deferred.holds |= bit;
  });
  return deferred;
}

Truth Evaluator::Holds(const DeferredRule& deferred) {
  const Rule& rule = subject().profile[deferred.rule];
  Truth all = Truth::kTrue;
  ForEachOperand(rule, [&](uint64_t bit) {
    if (!(deferred.holds & bit)) all = std::min(all, HoldsOnce(rule, deferred.applies & bit));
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
      const Truth truth = Run(test, Truth::kTrue);
      all = std::min(all, truth == Truth::kFalse && node_.used_default_ ? Truth::kUnknown : truth);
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
  ForEachOperand(rule, [&](uint64_t) { all = std::min(all, HoldsOnce(rule)); });
  notes_ = nullptr;
  if (seen) *seen = JoinNotes(notes);
  return all;
}

void Evaluator::Note(const Measure& measure, const Slot& slot, const Reading& reading, std::optional<size_t> item) {
  if (!notes_ || notes_->size() >= kMostNotes) return;
  std::string note = Clause(measure, slot, reading, item);
  if (node_.used_default_ && measure.fact->name == "attribute" && !reading.is_unknown()) note += " by default";
  if (!note.empty() && std::ranges::count(*notes_, note) == 0) notes_->push_back(std::move(note));
}

void Evaluator::NoteAll(const Measure& measure) {
  ForEachReading(measure, [&](const Slot& slot, const Reading& reading) { Note(measure, slot, reading); });
}

}  // namespace oplens
