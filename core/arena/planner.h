#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace oplens {

// Memory that is in use from step `first` to step `last`, both included.
struct PlannedBuffer {
  uint64_t bytes = 0;
  int32_t first = 0;
  int32_t last = 0;
  std::optional<uint64_t> offset;
};

// Gives an offset to each buffer that has none, and returns the bytes that all take. The largest goes first, or of
// equal ones the last, into the lowest gap between those that are in use at the same time. Throws StatusError if too
// many are.
uint64_t PlaceGreedily(std::span<PlannedBuffer> buffers);

// The first step at which the most bytes are in use.
int64_t BusiestStep(std::span<const PlannedBuffer> buffers);

}  // namespace oplens
