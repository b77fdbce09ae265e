#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

namespace oplens {

// A count, or a lower bound on one. A sum with a lower bound, or that passes 63 bits, is a lower bound.
class Amount {
 public:
  constexpr Amount(uint64_t count = 0) : bits_(count > kMost ? kMost | kInexact : count) {}
  constexpr Amount(std::optional<uint64_t> count) : Amount(count ? Amount(*count) : Unknown()) {}
  static constexpr Amount AtLeast(uint64_t count) {
    Amount bound(count);
    bound.bits_ |= kInexact;
    return bound;
  }
  static constexpr Amount Unknown() { return AtLeast(0); }

  constexpr bool is_known() const { return bits_ <= kMost; }
  constexpr std::optional<uint64_t> value() const { return is_known() ? std::optional(bits_) : std::nullopt; }
  constexpr uint64_t least() const { return bits_ & kMost; }

  constexpr Amount& operator+=(Amount other) {
    const uint64_t sum = least() + other.least();
    return *this = is_known() && other.is_known() ? Amount(sum) : AtLeast(sum);
  }
  friend constexpr Amount Larger(Amount a, Amount b) {
    const uint64_t larger = std::max(a.least(), b.least());
    return a.is_known() && b.is_known() ? Amount(larger) : AtLeast(larger);
  }
  constexpr bool operator==(const Amount&) const = default;

 private:
  static constexpr uint64_t kMost = INT64_MAX;
  static constexpr uint64_t kInexact = kMost + 1;
  uint64_t bits_;
};

}  // namespace oplens
