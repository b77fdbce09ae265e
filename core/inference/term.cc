#include "core/inference/term.h"

#include <absl/strings/ascii.h>

#include <cmath>
#include <numeric>

namespace oplens::inference {
namespace {

using Polynomial = Symbols::Polynomial;

// Larger polynomials tell a reader nothing, and could grow exponentially.
constexpr size_t kMostSummands = 4;
constexpr size_t kMostFactors = 6;
constexpr size_t kLongestName = 96;

// The table for symbolic arithmetic on the two, or null if there can be none.
Symbols* SymbolsOf(Term a, Term b) {
  if (!a.is_known() || !b.is_known() || a.is_real() || b.is_real()) return nullptr;
  return a.is_symbol() ? a.symbols() : b.symbols();
}

// False on overflow.
bool AddProduct(int64_t& sum, int64_t a, int64_t b) {
  int64_t product = 0;
  return !__builtin_mul_overflow(a, b, &product) && !__builtin_add_overflow(sum, product, &sum);
}

// a + sign * b.
Term Sum(Term a, Term b, int sign) {
  if (a.is_integer() && b.is_integer()) {
    int64_t sum = a.integer();
    return AddProduct(sum, b.integer(), sign) ? Term(sum) : Term();
  }
  if (a.is_number() && b.is_number()) return Term::Real(a.real() + sign * b.real());
  if (b == 0) return a;
  Symbols* symbols = SymbolsOf(a, b);
  if (!symbols) return {};
  Polynomial sum = symbols->Expand(a);
  for (const auto& [factors, coefficient] : symbols->Expand(b)) {
    if (!AddProduct(sum[factors], coefficient, sign)) return {};
  }
  return symbols->Collect(std::move(sum));
}

bool IsWord(string_view name) {
  return std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; });
}

}  // namespace

Term operator+(Term a, Term b) { return Sum(a, b, 1); }
Term operator-(Term a, Term b) { return Sum(a, b, -1); }

Term operator*(Term a, Term b) {
  if (a.is_integer() && b.is_integer()) {
    int64_t product = 0;
    return AddProduct(product, a.integer(), b.integer()) ? Term(product) : Term();
  }
  if (a.is_number() && b.is_number()) return Term::Real(a.real() * b.real());
  if (a == 1 || b == 1) return a == 1 ? b : a;
  Symbols* symbols = SymbolsOf(a, b);
  if (!symbols) return {};
  const Polynomial right = symbols->Expand(b);
  Polynomial product;
  for (const auto& [left_factors, left_coefficient] : symbols->Expand(a)) {
    for (const auto& [right_factors, right_coefficient] : right) {
      Polynomial::key_type factors;
      std::ranges::merge(left_factors, right_factors, std::back_inserter(factors));
      if (!AddProduct(product[factors], left_coefficient, right_coefficient)) return {};
    }
  }
  return symbols->Collect(std::move(product));
}

Term operator/(Term a, Term b) {
  if (b == 0) return {};
  if (b == 1) return a;
  if (b == -1) return 0 - a;
  if (a.is_integer() && b.is_integer()) return a.integer() / b.integer();
  if (a.is_number() && b.is_number()) return b.real() == 0 ? Term() : Term::Real(a.real() / b.real());
  if (a == b) return 1;
  Symbols* symbols = SymbolsOf(a, b);
  if (!symbols) return {};
  const Polynomial divisor = symbols->Expand(b);
  const auto& [divisor_factors, divisor_coefficient] = *divisor.begin();
  if (divisor.size() != 1 || divisor_coefficient < 0) return {};
  Polynomial quotient;
  for (const auto& [factors, coefficient] : symbols->Expand(a)) {
    if (coefficient % divisor_coefficient != 0 || !std::ranges::includes(factors, divisor_factors)) return {};
    Polynomial::key_type rest;
    std::ranges::set_difference(factors, divisor_factors, std::back_inserter(rest));
    quotient[rest] = coefficient / divisor_coefficient;
  }
  return symbols->Collect(std::move(quotient));
}

Term DivideDown(Term a, Term b) {
  return a.is_symbol() && b.is_integer() && b.integer() > 1 ? a.symbols()->RoundedQuotient(a, b.integer()) : a / b;
}

Term Product(std::span<const Term> terms) {
  Term product = 1;
  for (const Term term : terms) product = product * term;
  return product;
}

Term ToInteger(Term term) {
  if (!term.is_real()) return term;
  return std::abs(term.real()) < 0x1p63 ? Term(static_cast<int64_t>(term.real())) : Term();
}

std::optional<Integers> ToIntegers(std::span<const Term> terms) {
  Integers integers;
  for (const Term term : terms) {
    if (!term.is_integer()) return std::nullopt;
    integers.push_back(term.integer());
  }
  return integers;
}

bool IsAtMost(Term a, Term b) {
  if (a.is_integer() && b.is_integer()) return a.integer() <= b.integer();
  if (a.is_number() && b.is_number()) return a.real() <= b.real();
  const Term gap = b - a;
  if (!gap.is_symbol()) return gap.is_integer() && gap.integer() >= 0;
  return std::ranges::all_of(gap.symbols()->Expand(gap), [](const auto& summand) { return summand.second > 0; });
}

Term LeastValue(Term symbol) {
  const Symbols& symbols = *symbol.symbols();
  const auto may_be_zero = [&](StringId size) { return !symbols.IsInputSize(size); };
  Term least = 0;
  for (const auto& [sizes, coefficient] : symbols.Expand(symbol)) {
    if (!sizes.empty() && (coefficient < 0 || std::ranges::any_of(sizes, may_be_zero))) return {};
    least = least + coefficient;
  }
  return least;
}

bool IsNeverOne(Term term) {
  if (!term.is_symbol()) return term.is_integer() && term != 1;
  int64_t divisor = 0;
  for (const auto& [factors, coefficient] : term.symbols()->Expand(term)) {
    divisor = coefficient == INT64_MIN ? 1 : std::gcd(divisor, coefficient);
  }
  return divisor > 1;
}

Term AsSize(Term term) {
  term = ToInteger(term);
  if (!term.is_symbol()) return IsAtMost(0, term) ? term : Term();
  const auto grows = [](const auto& summand) { return summand.first.empty() || summand.second > 0; };
  return std::ranges::all_of(term.symbols()->Expand(term), grows) ? term : Term();
}

Term Better(Term a, Term b) {
  const auto worth = [](Term term) {
    return term.is_number() ? 3 : !term.is_known() ? 0 : term.symbols()->IsHidden(term.dim()) ? 1 : 2;
  };
  return worth(b) > worth(a) ? b : a;
}

Term Symbols::NewHidden() {
  const StringId name = builder_.AddString("?");  // Not interned, so it equals no other name.
  hidden_.insert(name);
  return {*this, name};
}

Term Symbols::NewClipped(Term limit) {
  const Term size = NewHidden();
  limits_[size.name()] = limit;
  return size;
}

bool Symbols::IsClipped(Term size, Term limit) const {
  const auto found = size.is_symbol() ? limits_.find(size.name()) : limits_.end();
  return found != limits_.end() && found->second == limit;
}

Term Symbols::RoundedQuotient(Term dividend, int64_t divisor) {
  // With the constant brought between 0 and the divisor, equal quotients get one name, and none is negative.
  const int64_t constant = Expand(dividend)[{}];
  const int64_t wholes = constant / divisor - (constant % divisor < 0 ? 1 : 0);
  const Term sizes = dividend - constant, remainder = Term(constant) - Term(wholes) * divisor;
  if (const Term exact = sizes / divisor; exact.is_known()) return exact + wholes;
  const Term rest = sizes + remainder;
  if (!rest.is_symbol() || IsHidden(rest.dim()) || !IsAtMost(0, rest)) return {};
  if (const auto inner = quotients_.find(sizes.name()); inner != quotients_.end()) {  // Strides multiply.
    const auto [first_dividend, first_divisor] = inner->second;
    return DivideDown(first_dividend + remainder * first_divisor, Term(first_divisor) * divisor) + wholes;
  }
  const string_view name = builder_.model()[rest.name()];
  if (name.size() > kLongestName) return {};
  const StringId quotient =
      builder_.Intern(absl::StrCat(IsWord(name) ? std::string(name) : absl::StrCat("(", name, ")"), "//", divisor));
  quotients_.try_emplace(quotient, rest, divisor);
  return Term(*this, quotient) + wholes;
}

bool Symbols::AreOffset(Dim a, Dim b) const {
  if (a == b || !a.is_named() || !b.is_named()) return false;
  if (!meanings_.contains(a.name()) && !meanings_.contains(b.name())) return false;
  Polynomial left = Meaning(a.name()), right = Meaning(b.name());
  for (Polynomial* sum : {&left, &right}) sum->erase(Polynomial::key_type());
  return left == right;
}

Polynomial Symbols::Meaning(StringId name) const {
  const auto meaning = meanings_.find(name);
  return meaning == meanings_.end() ? Polynomial{{{name}, 1}} : *meaning->second;
}

Polynomial Symbols::Expand(Term term) const {
  if (term.is_integer()) return term == 0 ? Polynomial() : Polynomial{{{}, term.integer()}};
  return Meaning(term.name());
}

std::optional<std::string> Symbols::Spell(const Polynomial& polynomial) const {
  std::string text;
  int64_t constant = 0;
  for (const auto& [factors, coefficient] : polynomial) {
    if (factors.empty()) {
      constant = coefficient;
      continue;
    }
    if (coefficient > 0 && !text.empty()) text += '+';
    if (coefficient != 1) absl::StrAppend(&text, coefficient, "*");
    for (const StringId factor : factors) {
      const string_view name = builder_.model()[factor];
      if (hidden_.contains(factor) || text.size() + name.size() > kLongestName) return std::nullopt;
      absl::StrAppend(&text, IsWord(name) ? std::string(name) : absl::StrCat("(", name, ")"), "*");
    }
    text.pop_back();
  }
  if (constant != 0) absl::StrAppend(&text, constant > 0 ? "+" : "", constant);
  return text;
}

Term Symbols::Collect(Polynomial polynomial) {
  std::erase_if(polynomial, [](const auto& summand) { return summand.second == 0; });
  if (polynomial.empty()) return 0;
  if (const auto& [factors, coefficient] = *polynomial.begin(); polynomial.size() == 1) {
    if (factors.empty()) return coefficient;
    if (factors.size() == 1 && coefficient == 1) return {*this, factors.front()};
  }
  const auto is_long = [](const auto& summand) { return summand.first.size() > kMostFactors; };
  if (polynomial.size() > kMostSummands || std::ranges::any_of(polynomial, is_long)) return {};
  const auto [entry, is_new] = names_.try_emplace(std::move(polynomial));
  if (is_new) {
    constexpr uint64_t kCostOfSummand = 96;
    builder_.Spend(kCostOfSummand * entry->first.size());
    const std::optional<std::string> text = Spell(entry->first);
    entry->second = text ? builder_.Intern(*text) : NewHidden().name();
    meanings_.try_emplace(entry->second, &entry->first);
  }
  return {*this, entry->second};
}

}  // namespace oplens::inference
