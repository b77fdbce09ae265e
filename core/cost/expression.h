#pragma once

#include <absl/functional/function_ref.h>

#include <span>

#include "core/cost/formula.h"

namespace oplens {

// Integers and names joined by `+`, `-`, `*`, `//`, `**` and parentheses, as in Python. A name may end in an index:
// `W[1:]`. The catalog's cost rules are written so, and so are derived dimensions: `((height - 1)//2) + 1`.
class Expression {
 public:
  // Absent for any other text. Text in parentheses that `is_name` accepts is one name, as in `2*(batch size)`.
  static std::optional<Expression> Parse(
      string_view text, absl::FunctionRef<bool(string_view)> is_name = [](string_view) { return false; });

  // In the order of their appearance, repeats included.
  std::span<const std::string> names() const { return names_; }
  // `value_of` is given positions in `names`.
  Formula Evaluate(absl::FunctionRef<Formula(size_t)> value_of) const;

 private:
  class Parser;
  enum class Kind : uint8_t { kNumber, kName, kAdd, kMultiply, kDivide, kPower };
  struct Step {
    Kind kind;
    int64_t number = 0;  // The number itself, the name's position, or the exponent.
  };

  std::vector<Step> steps_;  // In postfix order.
  std::vector<std::string> names_;
};

}  // namespace oplens
