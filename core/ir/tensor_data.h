#pragma once

#include <optional>
#include <vector>

#include "core/ir/model.h"

// The sizes of tensors, and the contents of constants, which are read from the file on demand.
namespace oplens {

// Absent when a dimension or the element's size is unknown, or the result would overflow.
std::optional<uint64_t> ElementCount(const Model& model, TypeId type);
std::optional<uint64_t> DenseBytes(const Model& model, TypeId type);

// Part of a constant's stored bytes, whatever their encoding; `offset` counts from their start.
absl::Status ReadStoredBytes(const Model& model, const Constant& constant, uint64_t offset, std::span<char> out);

// All elements of a dense constant: for axes, shapes and other small operands. Absent if there are more than `most`,
// or they cannot be read or decoded. Integers are those of 8 to 64 bits, and booleans; numbers add float32 and float64.
std::optional<std::vector<int64_t>> ReadIntegers(const Model& model, ConstantId constant, uint64_t most = 1024);
std::optional<std::vector<double>> ReadNumbers(const Model& model, ConstantId constant, uint64_t most = 1024);

}  // namespace oplens
