#pragma once

#include <string>
#include <vector>

#include "core/base/text.h"
#include "core/cost/amount.h"

namespace oplens {

// A count in terms of the sizes that a model leaves open, such as `4608*batch*seq^2 + 10`, or a lower bound on one.
// Arithmetic is exact. A sum keeps what is known of its parts; any other result that cannot be exact is unknown.
class Formula {
 public:
  Formula(int64_t number = 0) : constant_(number) {}
  static Formula Unknown() { return Formula().AsLowerBound(); }
  // `name` is printed as it is, so it needs parentheses unless it is one word.
  static Formula Size(std::string name);

  bool is_known() const { return is_known_; }
  bool has_sizes() const { return !summands_.empty(); }
  // Unknown if it has sizes.
  Amount amount() const;
  // Of the known part, highest degree last. With `**` for `^` it is an expression of Python.
  std::string Text() const;
  // The known part with every size, and every rounded quotient of sizes, set to 1.
  double AtSizeOne() const;

  Formula AsLowerBound() const;
  Formula& operator+=(const Formula& other);
  friend Formula operator*(const Formula& a, const Formula& b);
  // Rounds down. The divisor must be a positive number.
  friend Formula operator/(const Formula& a, const Formula& b);
  bool operator==(const Formula&) const = default;

 private:
  struct Summand {
    std::vector<std::string> sizes;  // Sorted, and repeated for a power.
    int64_t coefficient = 0;
    bool operator==(const Summand&) const = default;
  };

  // False if the result would overflow or be too long to read.
  bool Add(const std::vector<std::string>& sizes, int64_t coefficient);
  bool AddProduct(const std::vector<std::string>& sizes, int64_t a, int64_t b);

  int64_t constant_ = 0;
  std::vector<Summand> summands_;  // By degree, then by name.
  bool is_known_ = true;
};

}  // namespace oplens
