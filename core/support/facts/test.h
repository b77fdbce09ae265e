#pragma once

#include <variant>

#include "core/support/facts/fact.h"

// A test compares a fact with limits. Rules and rewrites are made of tests.
namespace oplens {

// "filter", "inputs", "outputs[1]" or "then_graph.inputs[1:][each]".
struct OperandRef {
  // The last four are found outside the node.
  enum class Kind : uint8_t {
    kNamed,
    kInputs,
    kOutputs,
    kIntermediates,
    kFirstAccess,
    kProducerInputs,
    kGraphInputs,
    kGraphOutputs
  };

  std::string text;
  Kind kind = Kind::kNamed;
  std::string name;  // Of the operand, or of the attribute that holds the graph.
  int32_t first = 0;
  int32_t step = 1;
  bool is_single = false;     // Only the member `first`, and not all from there on.
  bool follows_each = false;  // Only the member at the position that the rule's `each` has reached.
  int32_t producers = 0;      // For `kProducerInputs`: how many nodes lie on the way back.

  bool operator==(const OperandRef&) const = default;
};

// A boolean, number or text in a profile, or a list of them.
struct Literal {
  using Item = std::variant<bool, double, std::string>;

  std::vector<Item> items;
  bool is_list = false;

  bool operator==(const Literal&) const = default;
};

// What a measure's further keys do, in the order in which they do it. The first three tell the fact what to see.
enum class Key : uint8_t {
  kIgnoring,
  kBatch,
  kOpen,
  kSort,
  kAt,
  kSkip,
  kFrom,
  kTo,
  kOnly,
  kDefault,
  kReduce,
  kTimes,
  kPlus,
  kMinus,
  kOver,
  kRound
};
inline constexpr string_view kKeyNames[] = {"ignoring", "batch",   "open",   "sort",  "at",   "skip",  "from", "to",
                                            "only",     "default", "reduce", "times", "plus", "minus", "over", "round"};

constexpr bool Picks(Key key) { return key >= Key::kAt && key <= Key::kTo; }
constexpr bool Calculates(Key key) { return key >= Key::kTimes && key <= Key::kOver; }

struct Modifier;

// A fact, what to take it of, and what to make of it.
struct Measure {
  // Null if the measure lacks the key, or gives another measure for it.
  const Literal* Setting(Key key) const;
  bool Has(Key key) const;

  const Fact* fact = nullptr;
  std::vector<OperandRef> of;  // Empty for the rule's `each`.
  std::optional<OperandRef> with;
  std::string name;
  std::vector<Modifier> steps;  // Sorted by key.

  bool operator==(const Measure&) const;
};

using Argument = std::variant<Literal, Measure>;

struct Modifier {
  Key key;
  Argument argument;

  bool operator==(const Modifier&) const = default;
};

inline bool Measure::operator==(const Measure&) const = default;
inline bool Measure::Has(Key key) const { return std::ranges::count(steps, key, &Modifier::key) > 0; }
inline const Literal* Measure::Setting(Key key) const {
  const auto step = std::ranges::find(steps, key, &Modifier::key);
  return step == steps.end() ? nullptr : std::get_if<Literal>(&step->argument);
}

enum class Relation : uint8_t {
  kIs,
  kIsNot,
  kIn,
  kNotIn,
  kStartsWith,
  kMin,
  kMax,
  kAbove,
  kBelow,
  kMultipleOf,
  kBroadcastsTo,
  kBroadcastsWith
};
inline constexpr string_view kRelationKeys[] = {
    "is",  "is_not", "in",    "not_in",      "starts_with",   "min",
    "max", "above",  "below", "multiple_of", "broadcasts_to", "broadcasts_with"};

constexpr bool IsMembership(Relation relation) { return relation == Relation::kIn || relation == Relation::kNotIn; }

struct Comparison {
  Relation relation;
  Argument limit;

  bool operator==(const Comparison&) const = default;
};

struct Test {
  Measure measure;
  std::vector<Comparison> comparisons;

  bool operator==(const Test&) const = default;
};
using Tests = std::vector<Test>;

std::string DatumText(const Datum& datum);
Datum ToDatum(const Literal::Item& item);
Reading ToReading(const Literal& literal);

}  // namespace oplens
