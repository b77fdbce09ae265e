#pragma once

#include <absl/functional/function_ref.h>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

// Streams the elements that a constant stores, whatever their encoding. Everything here throws StatusError.
namespace oplens {

// Some consecutive stored elements, packed and little-endian.
struct Chunk {
  std::span<const char> bytes;
  uint64_t first = 0;  // The index of the first among the stored elements.
  uint64_t count = 0;
};

// Visits chunks that cover the stored elements from `first` up to `end`; the first chunk may start earlier. Returns
// the index after the last that it visited, which is less than `end` if the constant stores no more.
uint64_t ForEachChunk(const Model& model, const Constant& constant, uint64_t first, uint64_t end,
                      const Interrupt& interrupt, absl::FunctionRef<void(const Chunk&)> visit);

// For each element that a sparse constant stores, in order, its position in the dense tensor.
std::vector<uint64_t> SparsePositions(const Model& model, const Constant& constant);

}  // namespace oplens
