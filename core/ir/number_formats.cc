#include "core/ir/number_formats.h"

#include <algorithm>
#include <array>
#include <cmath>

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

// For the exponents of normal doubles. std::ldexp would cost more than the rest of decoding.
double PowerOfTwo(int exponent) {
  constexpr int kBias = 1023, kMantissaBits = 52;
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + kBias) << kMantissaBits);
}

[[gnu::always_inline]] inline double Decode(const SmallFloat& format, uint64_t bits) {
  const uint64_t sign = uint64_t{1} << (Info(format.element).bits - 1);
  const uint64_t magnitude = bits & (sign - 1);
  const uint64_t one = uint64_t{1} << format.mantissa_bits;
  const uint64_t mantissa = magnitude & (one - 1);
  const auto exponent = static_cast<int>(magnitude >> format.mantissa_bits);
  double number = static_cast<int>(mantissa + (exponent > 0 ? one : 0)) *
                  PowerOfTwo(std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (format.specials == SmallFloat::kIeee && magnitude >= sign - one) number = mantissa ? NAN : INFINITY;
  if (format.specials == SmallFloat::kNanIsAllOnes && magnitude == sign - 1) number = NAN;
  if (format.specials == SmallFloat::kNanIsNegativeZero && bits == sign) number = NAN;
  return std::bit_cast<double>(std::bit_cast<uint64_t>(number) | uint64_t{(bits & sign) != 0} << 63);
}

template <typename Stored>
void Convert(std::span<const char> bytes, uint64_t first, std::span<double> numbers) {
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = static_cast<double>(StoredAt<Stored>(bytes, first + i));
}

template <typename Signed>
void ConvertIntegers(ElementType element, std::span<const char> bytes, uint64_t first, std::span<double> numbers) {
  if (Info(element).family == ElementFamily::kSigned) return Convert<Signed>(bytes, first, numbers);
  Convert<std::make_unsigned_t<Signed>>(bytes, first, numbers);
}

// For elements of up to a byte.
void LookUp(ElementType element, std::span<const char> bytes, uint64_t first, std::span<double> numbers) {
  const unsigned width = Info(element).bits;
  std::array<double, 256> table{};
  for (unsigned bits = 0; bits < 1U << width; ++bits) table[bits] = ToNumber(element, bits);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = table[BitsAt(bytes, width, first + i)];
}

}  // namespace

bool IsDecodable(ElementType element) {
  using enum ElementType;
  return IsInteger(element) || element == kBool || element == kFloat32 || element == kFloat64 ||
         element == kFloat8E8M0 || FindSmallFloat(element);
}

int64_t ToInteger(ElementType element, uint64_t bits) {
  const int unused = Info(element).family == ElementFamily::kSigned ? 64 - Info(element).bits : 0;
  return static_cast<int64_t>(bits << unused) >> unused;
}

double ToNumber(ElementType element, uint64_t bits) {
  if (element == ElementType::kFloat32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (element == ElementType::kFloat64) return std::bit_cast<double>(bits);
  if (element == ElementType::kFloat8E8M0) return bits == 0xff ? NAN : PowerOfTwo(static_cast<int>(bits) - 127);
  if (element == ElementType::kBool) return bits != 0;
  switch (Info(element).family) {
    case ElementFamily::kSigned:
      return static_cast<double>(ToInteger(element, bits));
    case ElementFamily::kFloat:
      return Decode(*FindSmallFloat(element), bits);
    default:
      return static_cast<double>(bits);
  }
}

void ToNumbers(ElementType element, std::span<const char> bytes, uint64_t first, std::span<double> numbers) {
  const unsigned width = Info(element).bits;
  if (element == ElementType::kFloat32) return Convert<float>(bytes, first, numbers);
  if (element == ElementType::kFloat64) return Convert<double>(bytes, first, numbers);
  if (IsInteger(element)) {
    if (width == 8) return ConvertIntegers<int8_t>(element, bytes, first, numbers);
    if (width == 16) return ConvertIntegers<int16_t>(element, bytes, first, numbers);
    if (width == 32) return ConvertIntegers<int32_t>(element, bytes, first, numbers);
    if (width == 64) return ConvertIntegers<int64_t>(element, bytes, first, numbers);
  }
  if (width <= 8) return LookUp(element, bytes, first, numbers);
  const SmallFloat format = *FindSmallFloat(element);
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = Decode(format, StoredAt<uint16_t>(bytes, first + i));
}

}  // namespace oplens
