#include "core/cost/expression.h"

#include <absl/container/inlined_vector.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

namespace oplens {

// Each method consumes one construct, and returns false if the text has none.
class Expression::Parser {
 public:
  Parser(string_view text, absl::FunctionRef<bool(string_view)> is_name) : rest_(text), is_name_(is_name) {}

  std::optional<Expression> Whole() {
    constexpr size_t kLongest = 1024;  // Also bounds the recursion.
    if (rest_.size() > kLongest || !Sum() || !absl::StripAsciiWhitespace(rest_).empty()) return std::nullopt;
    return std::move(parsed_);
  }

 private:
  bool Take(string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  string_view TakeWord() {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    const auto in_word = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; };
    size_t length = std::ranges::find_if_not(rest_, in_word) - rest_.begin();
    if (length > 0 && rest_.substr(length, 1) == "[") length = rest_.find(']', length) + 1;
    const string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return word;
  }

  bool Emit(Kind kind, int64_t number = 0) {
    parsed_.steps_.push_back({kind, number});
    return true;
  }

  bool EmitName(string_view name) {
    parsed_.names_.emplace_back(name);
    return Emit(Kind::kName, std::ssize(parsed_.names_) - 1);
  }

  bool EmitNegation() { return Emit(Kind::kNumber, -1) && Emit(Kind::kMultiply); }

  bool Sum() {
    for (bool ok = Product(); ok; ok = ok && Emit(Kind::kAdd)) {
      if (Take("+")) {
        ok = Product();
      } else if (Take("-")) {
        ok = Product() && EmitNegation();
      } else {
        return true;
      }
    }
    return false;
  }

  bool Product() {
    for (bool ok = Factor(); ok;) {
      if (Take("//")) {
        ok = Factor() && Emit(Kind::kDivide);
      } else if (Take("*")) {
        ok = Factor() && Emit(Kind::kMultiply);
      } else {
        return true;
      }
    }
    return false;
  }

  bool Factor() {
    constexpr int kHighestPower = 8;
    if (Take("-")) return Factor() && EmitNegation();
    if (!Operand()) return false;
    if (!Take("**")) return true;
    int exponent = 0;
    return absl::SimpleAtoi(TakeWord(), &exponent) && exponent <= kHighestPower && Emit(Kind::kPower, exponent);
  }

  bool Operand() {
    if (Take("(")) {
      const string_view inside = rest_.substr(0, rest_.find(')'));
      if (!is_name_(inside)) return Sum() && Take(")");
      rest_.remove_prefix(inside.size());
      return EmitName(inside) && Take(")");
    }
    const string_view word = TakeWord();
    int64_t number = 0;
    return !word.empty() && (absl::SimpleAtoi(word, &number) ? Emit(Kind::kNumber, number) : EmitName(word));
  }

  string_view rest_;
  absl::FunctionRef<bool(string_view)> is_name_;
  Expression parsed_;
};

std::optional<Expression> Expression::Parse(string_view text, absl::FunctionRef<bool(string_view)> is_name) {
  return Parser(text, is_name).Whole();
}

Formula Expression::Evaluate(absl::FunctionRef<Formula(size_t)> value_of) const {
  absl::InlinedVector<Formula, 4> stack;
  for (const auto [kind, number] : steps_) {
    if (kind == Kind::kNumber || kind == Kind::kName) {
      stack.push_back(kind == Kind::kName ? value_of(number) : Formula(number));
      if (!stack.back().is_known()) return Formula::Unknown();
      continue;
    }
    const Formula right = std::move(stack.back());
    if (kind == Kind::kPower) {
      stack.back() = 1;
      for (int64_t i = 0; i < number; ++i) stack.back() = stack.back() * right;
      continue;
    }
    stack.pop_back();
    Formula& left = stack.back();
    if (kind == Kind::kAdd) {
      left += right;
    } else {
      left = kind == Kind::kMultiply ? left * right : left / right;
    }
  }
  return stack.back().is_known() ? std::move(stack.back()) : Formula::Unknown();
}

}  // namespace oplens
