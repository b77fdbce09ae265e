#pragma once

#include <cstdint>
#include <optional>

#include "core/base/text.h"

namespace oplens {

// Constant, name, bits per element (0 where elements have no fixed size), and family. Each format's own numbering
// maps to these names in its catalog.
#define OPLENS_ELEMENT_TYPES(X)                         \
  X(kUnknown, "", 0, kOther)                            \
  X(kBool, "bool", 8, kOther)                           \
  X(kString, "string", 0, kOther)                       \
  X(kResource, "resource", 0, kOther)                   \
  X(kVariant, "variant", 0, kOther)                     \
  X(kInt2, "int2", 2, kSigned)                          \
  X(kInt4, "int4", 4, kSigned)                          \
  X(kInt8, "int8", 8, kSigned)                          \
  X(kInt16, "int16", 16, kSigned)                       \
  X(kInt32, "int32", 32, kSigned)                       \
  X(kInt64, "int64", 64, kSigned)                       \
  X(kUint2, "uint2", 2, kUnsigned)                      \
  X(kUint4, "uint4", 4, kUnsigned)                      \
  X(kUint8, "uint8", 8, kUnsigned)                      \
  X(kUint16, "uint16", 16, kUnsigned)                   \
  X(kUint32, "uint32", 32, kUnsigned)                   \
  X(kUint64, "uint64", 64, kUnsigned)                   \
  X(kQint8, "qint8", 8, kSigned)                        \
  X(kQint16, "qint16", 16, kSigned)                     \
  X(kQint32, "qint32", 32, kSigned)                     \
  X(kQuint8, "quint8", 8, kUnsigned)                    \
  X(kQuint16, "quint16", 16, kUnsigned)                 \
  X(kFloat16, "float16", 16, kFloat)                    \
  X(kBfloat16, "bfloat16", 16, kFloat)                  \
  X(kFloat32, "float32", 32, kFloat)                    \
  X(kFloat64, "float64", 64, kFloat)                    \
  X(kFloat4E2M1, "float4e2m1", 4, kFloat)               \
  X(kFloat6E2M3, "float6e2m3", 6, kFloat)               \
  X(kFloat6E3M2, "float6e3m2", 6, kFloat)               \
  X(kFloat8E4M3Fn, "float8e4m3fn", 8, kFloat)           \
  X(kFloat8E4M3Fnuz, "float8e4m3fnuz", 8, kFloat)       \
  X(kFloat8E4M3B11Fnuz, "float8e4m3b11fnuz", 8, kFloat) \
  X(kFloat8E5M2, "float8e5m2", 8, kFloat)               \
  X(kFloat8E5M2Fnuz, "float8e5m2fnuz", 8, kFloat)       \
  X(kFloat8E8M0, "float8e8m0", 8, kFloat)               \
  X(kComplex64, "complex64", 64, kComplex)              \
  X(kComplex128, "complex128", 128, kComplex)           \
  X(kGgmlQ40, "ggml_q4_0", 0, kOther)                   \
  X(kGgmlQ41, "ggml_q4_1", 0, kOther)                   \
  X(kGgmlQ80, "ggml_q8_0", 0, kOther)                   \
  X(kGgmlQ81, "ggml_q8_1", 0, kOther)                   \
  X(kMxfp4, "mxfp4", 4, kOther)                         \
  X(kMxint8, "mxint8", 8, kOther)

enum class ElementType : uint8_t {
#define OPLENS_CONSTANT(constant, ...) constant,
  OPLENS_ELEMENT_TYPES(OPLENS_CONSTANT)
#undef OPLENS_CONSTANT
};

enum class ElementFamily : uint8_t { kOther, kSigned, kUnsigned, kFloat, kComplex };

struct ElementInfo {
  string_view name;
  uint8_t bits;
  ElementFamily family;
};

inline constexpr ElementInfo kElementTypes[] = {
#define OPLENS_ROW(constant, name, bits, family) {name, bits, ElementFamily::family},
    OPLENS_ELEMENT_TYPES(OPLENS_ROW)
#undef OPLENS_ROW
};

constexpr const ElementInfo& Info(ElementType type) { return kElementTypes[static_cast<size_t>(type)]; }

constexpr bool IsInteger(ElementType type) {
  return Info(type).family == ElementFamily::kSigned || Info(type).family == ElementFamily::kUnsigned;
}

constexpr std::optional<ElementType> ParseElementType(string_view name) {
  for (size_t i = 1; i < std::size(kElementTypes); ++i) {
    if (kElementTypes[i].name == name) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

}  // namespace oplens
