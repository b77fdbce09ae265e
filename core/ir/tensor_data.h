#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

// The sizes of tensors, and the contents of constants, which are read from the file on demand.
namespace oplens {

// Absent when a dimension or the element's size is unknown, or the result would overflow.
std::optional<uint64_t> ElementCount(const Model& model, TypeId type);
std::optional<uint64_t> DenseBytes(const Model& model, TypeId type);

// Whether every element is stored, one after the other.
bool IsStoredPlainly(const Model& model, const Constant& constant);

// Part of a constant's stored bytes, whatever their encoding; `offset` counts from their start.
absl::Status ReadStoredBytes(const Model& model, const Constant& constant, uint64_t offset, std::span<char> out);

// Some consecutive stored elements, packed and little-endian.
struct Chunk {
  std::span<const char> bytes;
  uint64_t first = 0;  // The index of the first among the stored elements.
  uint64_t count = 0;
};

// Visits chunks that cover the stored elements from `first` up to `end`; the first chunk may start earlier. Returns
// the index after the last that it visited, which is less than `end` if the constant stores no more. Throws
// StatusError.
uint64_t ForEachChunk(const Model& model, const Constant& constant, uint64_t first, uint64_t end,
                      const Interrupt& interrupt, absl::FunctionRef<void(const Chunk&)> visit);

// All elements of a dense constant: for axes, shapes and other small operands. Absent if there are more than `most`,
// or they cannot be read or decoded. Booleans count as integers.
std::optional<std::vector<int64_t>> ReadIntegers(const Model& model, ConstantId constant, uint64_t most = 1024);
std::optional<std::vector<double>> ReadNumbers(const Model& model, ConstantId constant, uint64_t most = 1024);

}  // namespace oplens
