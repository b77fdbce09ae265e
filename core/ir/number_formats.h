#pragma once

#include <bit>
#include <cstring>
#include <span>

#include "core/catalog/element_type.h"

// From the bits of an element to the number that they mean.
namespace oplens {

// False for strings, complex numbers and block formats.
bool IsDecodable(ElementType element);

// `bits` has the element in its low end, and zeros above. An unsigned 64-bit integer wraps in the second.
double ToNumber(ElementType element, uint64_t bits);
int64_t ToInteger(ElementType element, uint64_t bits);

// Fills `numbers` from a packed array, starting at its element `first`. Many times faster than one by one.
void ToNumbers(ElementType element, std::span<const char> bytes, uint64_t first, std::span<double> numbers);

static_assert(std::endian::native == std::endian::little, "Every format that oplens reads is little-endian.");

template <typename Stored>
Stored StoredAt(std::span<const char> bytes, uint64_t index) {
  Stored stored;
  std::memcpy(&stored, bytes.data() + index * sizeof stored, sizeof stored);
  return stored;
}

// The bits of element `index` of a packed array, for an element type that is decodable.
inline uint64_t BitsAt(std::span<const char> bytes, unsigned element_bits, uint64_t index) {
  if (element_bits == 16) return StoredAt<uint16_t>(bytes, index);
  if (element_bits == 32) return StoredAt<uint32_t>(bytes, index);
  if (element_bits == 64) return StoredAt<uint64_t>(bytes, index);
  const uint64_t at = index * element_bits;
  return StoredAt<uint8_t>(bytes, at / 8) >> at % 8 & ((1U << element_bits) - 1);
}

}  // namespace oplens
