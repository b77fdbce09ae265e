#pragma once

#include "core/tensor/tensor.h"

namespace oplens {

struct Statistics {
  // Throws StatusError.
  Statistics(const Tensor& tensor, uint32_t bins);

  uint64_t zeros = 0;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  // The rest are of the finite elements, and mean nothing if there are none.
  uint64_t finite = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  // Bins of equal width from `min` to `max`; the last includes its upper edge. One bin if those are equal.
  std::vector<uint64_t> histogram;
};

}  // namespace oplens
