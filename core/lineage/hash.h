#pragma once

#include <cstdint>
#include <type_traits>

#include "core/base/stable_hash.h"

// Not Abseil's hash, which differs from one process to the next: keys decide the order in which links are made, and
// two servers must give the same answer.
namespace oplens::matching {

inline uint64_t HashPart(string_view text) { return StableHashOf(text); }

template <typename Number>
  requires std::is_integral_v<Number> || std::is_enum_v<Number>
uint64_t HashPart(Number number) {
  return static_cast<uint64_t>(number);
}

// Of texts, integers and enums.
template <typename... Parts>
uint64_t StableHash(const Parts&... parts) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  uint64_t hash = kOdd;
  const auto mix = [&](uint64_t part) {
    hash = (hash + part) * kOdd;
    hash = (hash ^ hash >> 29) * kOdd;
    hash ^= hash >> 32;
  };
  (mix(HashPart(parts)), ...);
  return hash;
}

}  // namespace oplens::matching
