#pragma once

#include <cstdint>
#include <optional>

namespace oplens {

// A count that may be unknown. Arithmetic with an unknown amount, or that passes 63 bits, gives an unknown one.
class Amount {
 public:
  constexpr Amount(uint64_t count = 0) : count_(count > INT64_MAX ? kUnknown : count) {}
  constexpr Amount(std::optional<uint64_t> count) : Amount(count.value_or(kUnknown)) {}
  static constexpr Amount Unknown() { return {kUnknown}; }

  constexpr bool is_known() const { return count_ != kUnknown; }
  constexpr std::optional<uint64_t> value() const { return is_known() ? std::optional(count_) : std::nullopt; }

  constexpr Amount& operator+=(Amount other) {
    return *this = is_known() && other.is_known() ? Amount(count_ + other.count_) : Unknown();
  }
  constexpr Amount& operator*=(Amount other) {
    uint64_t product = 0;
    const bool known = is_known() && other.is_known() && !__builtin_mul_overflow(count_, other.count_, &product);
    return *this = known ? Amount(product) : Unknown();
  }
  constexpr bool operator==(const Amount&) const = default;

 private:
  static constexpr uint64_t kUnknown = UINT64_MAX;
  uint64_t count_;
};

}  // namespace oplens
