#pragma once

#include <variant>

#include "core/support/facts/fact.h"

// A test compares a fact with limits. Rules and rewrites are made of tests.
namespace oplens {

// "filter", "inputs" or "outputs[1]".
struct OperandRef {
  enum class Kind : uint8_t { kNamed, kInputs, kOutputs };

  std::string text;
  Kind kind = Kind::kNamed;
  std::optional<uint32_t> position;

  bool operator==(const OperandRef&) const = default;
};

// A fact and what to take it of.
struct Measure {
  const Fact* fact = nullptr;
  std::vector<OperandRef> of;  // Empty for the rule's `each`.
  std::optional<OperandRef> with;
  std::string name;
  std::vector<int64_t> at;  // The items to pick from a list; negative from its end.

  bool operator==(const Measure&) const = default;
};

// A boolean, number or text in a profile, or a list of them.
struct Literal {
  using Item = std::variant<bool, double, std::string>;

  std::vector<Item> items;
  bool is_list = false;

  bool operator==(const Literal&) const = default;
};

enum class Relation : uint8_t { kIs, kIsNot, kIn, kNotIn, kMin, kMax, kAbove, kBelow, kMultipleOf };
inline constexpr string_view kRelationKeys[] = {"is",  "is_not", "in",    "not_in",     "min",
                                                "max", "above",  "below", "multiple_of"};

constexpr bool IsMembership(Relation relation) { return relation == Relation::kIn || relation == Relation::kNotIn; }

struct Comparison {
  Relation relation;
  std::variant<Literal, Measure> limit;

  bool operator==(const Comparison&) const = default;
};

struct Test {
  Measure measure;
  std::vector<Comparison> comparisons;

  bool operator==(const Test&) const = default;
};
using Tests = std::vector<Test>;

}  // namespace oplens
