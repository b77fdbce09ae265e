#include "core/cost/formula.h"

#include <absl/strings/str_cat.h>

#include <iterator>

namespace oplens {
namespace {

constexpr size_t kMostSummands = 64;
constexpr size_t kHighestDegree = 12;
constexpr size_t kLongestName = 200;

void AppendSummand(std::string& text, int64_t coefficient, const std::vector<std::string>& sizes) {
  if (!text.empty() || coefficient < 0) text += coefficient > 0 ? " + " : text.empty() ? "-" : " - ";
  const uint64_t magnitude = coefficient < 0 ? -static_cast<uint64_t>(coefficient) : coefficient;
  if (magnitude != 1 || sizes.empty()) absl::StrAppend(&text, magnitude, sizes.empty() ? "" : "*");
  for (auto size = sizes.begin(); size != sizes.end();) {
    const auto next = std::upper_bound(size, sizes.end(), *size);
    absl::StrAppend(&text, *size, next - size > 1 ? absl::StrCat("^", next - size) : "",
                    next == sizes.end() ? "" : "*");
    size = next;
  }
}

}  // namespace

Formula Formula::Size(std::string name) {
  if (name.size() > kLongestName) return Unknown();
  Formula size;
  size.summands_.push_back({{std::move(name)}, 1});
  return size;
}

Amount Formula::amount() const {
  if (has_sizes() || constant_ < 0) return Amount::Unknown();
  return is_known_ ? Amount(constant_) : Amount::AtLeast(constant_);
}

std::string Formula::Text() const {
  std::string text;
  for (const Summand& summand : summands_) AppendSummand(text, summand.coefficient, summand.sizes);
  if (constant_ != 0) AppendSummand(text, constant_, {});
  return text.empty() ? "0" : text;
}

double Formula::AtSizeOne() const {
  auto sum = static_cast<double>(constant_);
  for (const Summand& summand : summands_) sum += static_cast<double>(summand.coefficient);
  return sum;
}

Formula Formula::AsLowerBound() const {
  Formula bound = *this;
  bound.is_known_ = false;
  return bound;
}

bool Formula::Add(const std::vector<std::string>& sizes, int64_t coefficient) {
  if (sizes.empty()) return !__builtin_add_overflow(constant_, coefficient, &constant_);
  if (coefficient == 0) return true;
  const auto place = std::ranges::partition_point(summands_, [&](const Summand& summand) {
    return summand.sizes.size() != sizes.size() ? summand.sizes.size() < sizes.size() : summand.sizes < sizes;
  });
  if (place == summands_.end() || place->sizes != sizes) {
    summands_.insert(place, {sizes, coefficient});
    return summands_.size() <= kMostSummands && sizes.size() <= kHighestDegree;
  }
  if (__builtin_add_overflow(place->coefficient, coefficient, &place->coefficient)) return false;
  if (place->coefficient == 0) summands_.erase(place);
  return true;
}

bool Formula::AddProduct(const std::vector<std::string>& sizes, int64_t a, int64_t b) {
  int64_t product = 0;
  return !__builtin_mul_overflow(a, b, &product) && Add(sizes, product);
}

Formula& Formula::operator+=(const Formula& other) {
  if (&other == this) return *this = other * 2;
  is_known_ &= other.is_known_;
  bool fits = Add({}, other.constant_);
  for (const Summand& summand : other.summands_) fits = fits && Add(summand.sizes, summand.coefficient);
  return fits ? *this : *this = Unknown();
}

Formula operator*(const Formula& a, const Formula& b) {
  Formula product;
  bool fits = a.is_known_ && b.is_known_ && !__builtin_mul_overflow(a.constant_, b.constant_, &product.constant_);
  for (const auto& [sizes, coefficient] : b.summands_)
    fits = fits && product.AddProduct(sizes, coefficient, a.constant_);
  for (const auto& [sizes, coefficient] : a.summands_) {
    fits = fits && product.AddProduct(sizes, coefficient, b.constant_);
    for (const Formula::Summand& other : b.summands_) {
      std::vector<std::string> merged;
      std::ranges::merge(sizes, other.sizes, std::back_inserter(merged));
      fits = fits && product.AddProduct(merged, coefficient, other.coefficient);
    }
  }
  return fits ? product : Formula::Unknown();
}

Formula operator/(const Formula& a, const Formula& b) {
  const int64_t divisor = b.constant_;
  if (!a.is_known_ || !b.is_known_ || b.has_sizes() || divisor <= 0) return Formula::Unknown();
  Formula quotient = a;
  for (Formula::Summand& summand : quotient.summands_) {
    if (summand.coefficient % divisor == 0) {
      summand.coefficient /= divisor;
      continue;
    }
    const bool is_sum = a.summands_.size() > 1 || a.constant_ != 0;
    return Formula::Size(absl::StrCat(is_sum ? "((" : "(", a.Text(), is_sum ? ")//" : "//", divisor, ")"));
  }
  quotient.constant_ = a.constant_ / divisor - (a.constant_ % divisor < 0 ? 1 : 0);
  return quotient;
}

}  // namespace oplens
