#include "core/tensor/number_formats.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace oplens {
namespace {

// A sign, then exponent bits, then `mantissa_bits`.
struct SmallFloat {
  enum Specials : uint8_t { kIeee, kNanIsAllOnes, kNanIsNegativeZero, kNone };

  ElementType element;
  int mantissa_bits;
  int bias;
  Specials specials;
};

constexpr SmallFloat kSmallFloats[] = {
    {ElementType::kFloat16, 10, 15, SmallFloat::kIeee},
    {ElementType::kBfloat16, 7, 127, SmallFloat::kIeee},
    {ElementType::kFloat8E5M2, 2, 15, SmallFloat::kIeee},
    {ElementType::kFloat8E4M3Fn, 3, 7, SmallFloat::kNanIsAllOnes},
    {ElementType::kFloat8E4M3Fnuz, 3, 8, SmallFloat::kNanIsNegativeZero},
    {ElementType::kFloat8E4M3B11Fnuz, 3, 11, SmallFloat::kNanIsNegativeZero},
    {ElementType::kFloat8E5M2Fnuz, 2, 16, SmallFloat::kNanIsNegativeZero},
    {ElementType::kFloat4E2M1, 1, 1, SmallFloat::kNone},
};

const SmallFloat* FindSmallFloat(ElementType element) {
  const auto* found = std::ranges::find(kSmallFloats, element, &SmallFloat::element);
  return found == std::end(kSmallFloats) ? nullptr : found;
}

double Decode(const SmallFloat& format, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (Info(format.element).bits - 1);
  const uint64_t magnitude = bits & (sign - 1);
  const uint64_t one = uint64_t{1} << format.mantissa_bits;
  const auto exponent = static_cast<int>(magnitude / one);
  double number = std::ldexp(static_cast<double>(magnitude % one + (exponent > 0 ? one : 0)),
                             std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (format.specials == SmallFloat::kIeee && magnitude >= sign - one) number = magnitude % one ? NAN : INFINITY;
  if (format.specials == SmallFloat::kNanIsAllOnes && magnitude == sign - 1) number = NAN;
  if (format.specials == SmallFloat::kNanIsNegativeZero && bits == sign) number = NAN;
  return bits & sign ? -number : number;
}

}  // namespace

bool IsDecodable(ElementType element) {
  using enum ElementType;
  return IsInteger(element) || element == kBool || element == kFloat32 || element == kFloat64 ||
         element == kFloat8E8M0 || FindSmallFloat(element);
}

double ToNumber(ElementType element, uint64_t bits) {
  if (element == ElementType::kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (element == ElementType::kFloat64) return std::bit_cast<double>(bits);
  if (element == ElementType::kFloat8E8M0) return bits == 0xff ? NAN : std::ldexp(1.0, static_cast<int>(bits) - 127);
  if (element == ElementType::kBool) return bits != 0;
  const int unused = 64 - Info(element).bits;
  switch (Info(element).family) {
    case ElementFamily::kSigned:
      return static_cast<double>(static_cast<int64_t>(bits << unused) >> unused);
    case ElementFamily::kFloat:
      return Decode(*FindSmallFloat(element), bits);
    default:
      return static_cast<double>(bits);
  }
}

uint64_t BitsAt(std::span<const char> bytes, unsigned element_bits, uint64_t index) {
  const uint64_t at = index * element_bits;
  if (element_bits <= 8) return static_cast<uint8_t>(bytes[at / 8]) >> at % 8 & ((1U << element_bits) - 1);
  uint64_t bits = 0;
  std::memcpy(&bits, &bytes[at / 8], element_bits / 8);
  return bits;
}

}  // namespace oplens
