#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <map>

#include "core/ir/model_builder.h"

namespace oplens::inference {

class Symbols;

// What is known of a dimension, or of an element of a small tensor: an integer, a real number, a symbol, or nothing.
// Arithmetic is exact. Where it cannot be, or would overflow, the result is unknown.
class Term {
 public:
  Term() = default;
  Term(int64_t integer) : kind_(Kind::kInteger), bits_(integer) {}
  Term(Symbols& symbols, StringId name) : kind_(Kind::kSymbol), bits_(Index(name)), symbols_(&symbols) {}
  static Term Real(double number) {
    Term term(ToWord(number));
    term.kind_ = Kind::kReal;
    return term;
  }

  bool is_known() const { return kind_ != Kind::kUnknown; }
  bool is_integer() const { return kind_ == Kind::kInteger; }
  bool is_real() const { return kind_ == Kind::kReal; }
  bool is_number() const { return is_integer() || is_real(); }
  bool is_symbol() const { return kind_ == Kind::kSymbol; }

  int64_t integer() const { return bits_; }
  double real() const { return is_real() ? ToDouble(bits_) : static_cast<double>(bits_); }
  StringId name() const { return StringId(bits_); }
  Symbols* symbols() const { return symbols_; }
  Dim dim() const { return is_integer() ? Dim::Number(bits_) : is_symbol() ? Dim::Named(name()) : Dim(); }

  // Whether they are known to be the same, so two unknowns are not.
  bool operator==(const Term& other) const { return is_known() && kind_ == other.kind_ && bits_ == other.bits_; }

 private:
  enum class Kind : uint8_t { kUnknown, kInteger, kReal, kSymbol };

  Kind kind_ = Kind::kUnknown;
  int64_t bits_ = 0;
  Symbols* symbols_ = nullptr;
};

using Terms = absl::InlinedVector<Term, 5>;
using Integers = absl::InlinedVector<int64_t, 6>;

Term operator+(Term a, Term b);
Term operator-(Term a, Term b);
Term operator*(Term a, Term b);
// Integers round towards zero. Symbols must divide exactly.
Term operator/(Term a, Term b);
// For a >= 0 and a number b > 0. A quotient that is not exact becomes a size of its own: `(height+1)//2`.
Term DivideDown(Term a, Term b);
Term Product(std::span<const Term> terms);
// Rounds a real number towards zero.
Term ToInteger(Term term);
// Absent unless all are integers.
std::optional<Integers> ToIntegers(std::span<const Term> terms);

// Whether a <= b is certain.
bool IsAtMost(Term a, Term b);
// The least that a symbol can be, given that no input is empty: 3 for `2*n+1`. Unknown if it has no such limit.
Term LeastValue(Term symbol);
// Whether it is certain not to be 1, as `2*n` is.
bool IsNeverOne(Term term);
// The term if it can serve as a size, and otherwise unknown: `n-1` can, but `-n` and `m-n` may well be negative.
Term AsSize(Term term);
// Of two terms that must be equal, the one that says more.
Term Better(Term a, Term b);

// The meaning of named dimensions. A name is a size that the file leaves open, such as `batch`, or a polynomial in
// such sizes, such as `12*batch`. Hidden ones stand for sizes that have no name, which lets `?` cancel against itself.
class Symbols {
 public:
  // The coefficient of each product of sizes. The factors are sorted, and no coefficient is zero.
  using Polynomial = std::map<absl::InlinedVector<StringId, 4>, int64_t>;

  explicit Symbols(ModelBuilder& builder) : builder_(builder) {}

  Term Of(Dim dim) { return dim.is_number() ? Term(dim.number()) : dim.is_named() ? Term(*this, dim.name()) : Term(); }
  Term NewHidden();
  // For the size of a slice that ends at `limit`, or sooner if the tensor does. It is zero only if `limit` is.
  Term NewClipped(Term limit);
  bool IsClipped(Term size, Term limit) const;
  // `dividend` is a symbol, and `divisor` is positive.
  Term RoundedQuotient(Term dividend, int64_t divisor);
  bool IsHidden(Dim dim) const { return dim.is_named() && hidden_.contains(dim.name()); }
  // Whether the file names it. Another size may be a count of matches, or a quotient that is rounded down to 0.
  bool IsInputSize(StringId size) const { return !hidden_.contains(size) && !quotients_.contains(size); }
  // Whether one is the other plus a number, as `batch+1` and `batch` are.
  bool AreOffset(Dim a, Dim b) const;

  // `term` is an integer or a symbol.
  Polynomial Expand(Term term) const;
  Term Collect(Polynomial polynomial);

 private:
  Polynomial Meaning(StringId name) const;
  std::optional<std::string> Spell(const Polynomial& polynomial) const;

  ModelBuilder& builder_;
  absl::flat_hash_set<StringId> hidden_;
  absl::flat_hash_map<StringId, Term> limits_;
  absl::flat_hash_map<StringId, std::pair<Term, int64_t>> quotients_;  // The dividend and divisor of each.
  std::map<Polynomial, StringId> names_;
  absl::flat_hash_map<StringId, const Polynomial*> meanings_;
};

}  // namespace oplens::inference
