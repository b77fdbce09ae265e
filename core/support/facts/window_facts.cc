// Facts of the windows that convolutions and slices lay over a tensor. Images are [batch, height, width, channels].
#include <cmath>

#include "core/support/fact.h"

namespace oplens {
namespace {

// The [height, width] that a convolution with SAME padding and the node's strides makes of the image.
void StridedSize(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const auto& [axis, name] : {std::pair(1, "stride_h"), std::pair(2, "stride_w")}) {
    const std::optional<int64_t> size = s.Size(s.value, axis);
    const std::optional<double> stride = s.NumberAttribute(name);
    size&& stride > 0 ? out.Number(std::ceil(*size / *stride)) : out.Unknown();
  }
}

// For each axis of a strided slice with unit strides, whose inputs are the tensor, `begin` and `end`: by how much the
// end lies past the tensor's.
void SliceOverrun(const Subject& s, Reading& out) {
  const auto begins = s.Integers(s.Input(1));
  const auto ends = s.Integers(s.Input(2));
  if (!begins || !ends || begins->size() != ends->size()) return out.Unknown();
  const auto is_masked = [&](string_view mask, size_t axis) {
    return axis < 32 && (static_cast<int64_t>(s.NumberAttribute(mask).value_or(0)) >> axis & 1);
  };
  out.is_list = true;
  for (size_t axis = 0; axis < ends->size(); ++axis) {
    const double begin = is_masked("begin_mask", axis) ? 0 : (*begins)[axis];
    const double offset = s.NumberAttribute("offset").value_or(0) != 0 ? begin : 0;
    const double end = is_masked("end_mask", axis) ? 0 : (*ends)[axis] + offset;
    const std::optional<int64_t> size = s.Size(s.Input(0), axis);
    size ? out.Number(end <= 0 ? end : end - *size) : out.Unknown();
  }
}

constexpr Fact kFacts[] = {
    {"strided_size", Takes::kOperand, Gives::kNumber, Reads::kTypes, StridedSize},
    {"slice_overrun", Takes::kNode, Gives::kNumber, Reads::kAnything, SliceOverrun},
};

}  // namespace

std::span<const Fact> WindowFacts() { return kFacts; }

}  // namespace oplens
