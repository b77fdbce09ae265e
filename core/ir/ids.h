#pragma once

#include <cstdint>

#include "core/base/pool.h"

namespace oplens {

// Indices into one model's arrays.
enum class GraphId : uint32_t {};
enum class NodeId : uint32_t {};
enum class ValueId : uint32_t {};
enum class OpId : uint32_t {};
enum class TypeId : uint32_t {};
enum class StringId : uint32_t {};
enum class ConstantId : uint32_t {};
enum class QuantizationId : uint32_t {};
enum class SparsityId : uint32_t {};
enum class SourceId : uint32_t {};
enum class OriginId : uint32_t {};

inline constexpr GraphId kMainGraph{0};
inline constexpr StringId kEmptyString{0};
inline constexpr TypeId kUnknownType{0};

inline constexpr GraphId kNoGraph{UINT32_MAX};
inline constexpr NodeId kNoNode{UINT32_MAX};
inline constexpr ValueId kNoValue{UINT32_MAX};
inline constexpr ConstantId kNoConstant{UINT32_MAX};
inline constexpr QuantizationId kNoQuantization{UINT32_MAX};
inline constexpr SparsityId kNoSparsity{UINT32_MAX};
inline constexpr OriginId kNoOrigin{UINT32_MAX};

}  // namespace oplens
