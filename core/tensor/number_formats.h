#pragma once

#include <span>

#include "core/catalog/element_type.h"

// From the bits of an element to the number that they mean.
namespace oplens {

// False for strings, complex numbers and block formats.
bool IsDecodable(ElementType element);

// `bits` has the element in its low end, and zeros above.
double ToNumber(ElementType element, uint64_t bits);

// The bits of element `index` of a packed, little-endian array.
uint64_t BitsAt(std::span<const char> bytes, unsigned element_bits, uint64_t index);

}  // namespace oplens
