// Facts of the windows that convolutions and slices lay over a tensor. Images are [batch, height, width, channels].
#include <cmath>

#include "core/support/facts/sizes.h"

namespace oplens {
namespace {

// Height or width, and the attributes that describe a window along it.
struct Direction {
  int64_t axis;
  string_view stride;
  string_view dilation;
  string_view filter;
};
constexpr Direction kDirections[] = {{-3, "stride_h", "dilation_h_factor", "filter_height"},
                                     {-2, "stride_w", "dilation_w_factor", "filter_width"}};

// Makes a [height, width] fact of a function of one direction.
template <std::optional<double> (*Measure)(const Subject&, const Direction&)>
void HeightAndWidth(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const Direction& direction : kDirections) out.NumberOrUnknown(Measure(s, direction));
}

// An image of too low a rank has height 1, and width 1.
std::optional<double> Extent(const Subject& s, ValueId image, const Direction& direction) {
  if (image != kNoValue && s.TypeOf(image).has_rank && s.TypeOf(image).dims.count < -direction.axis) return 1;
  return UnitBatchSize(s, image, direction.axis);
}

std::optional<double> OwnExtent(const Subject& s, const Direction& direction) { return Extent(s, s.value, direction); }

// A pool states its window; a convolution's is that of its filter, the second input.
std::optional<double> WindowExtent(const Subject& s, const Direction& direction) {
  return s.Input(1) == kNoValue ? s.NumberAttribute(direction.filter) : Extent(s, s.Input(1), direction);
}

template <std::optional<double> (*Measure)(const Subject&, const Direction&)>
void Area(const Subject& s, Reading& out) {
  const std::optional<double> height = Measure(s, kDirections[0]);
  const std::optional<double> width = Measure(s, kDirections[1]);
  height&& width ? out.Number(*height * *width) : out.Unknown();
}

// The rows or columns that the node's padding adds to its first input, on both sides together.
std::optional<double> Padding(const Subject& s, const Direction& direction) {
  if (s.TextAttribute("padding") != "SAME") return 0;
  const std::optional<double> size = Extent(s, s.Input(0), direction);
  const std::optional<double> window = WindowExtent(s, direction);
  const double stride = s.NumberAttribute(direction.stride).value_or(0);
  if (!size || !window || stride <= 0) return std::nullopt;
  const double span = (*window - 1) * s.NumberAttribute(direction.dilation).value_or(1) + 1;
  return std::max(0.0, (std::ceil(*size / stride) - 1) * stride + span - *size);
}

// The stride, or 1 where the window takes only one position.
std::optional<double> TakenStride(const Subject& s, const Direction& direction) {
  return Extent(s, s.Output(0), direction) == 1 ? 1 : s.NumberAttribute(direction.stride);
}

// The extent that a convolution with SAME padding and the node's strides gives the image `of`.
std::optional<double> StridedExtent(const Subject& s, const Direction& direction) {
  const std::optional<int64_t> size = s.Size(s.value, direction.axis);
  const double stride = s.NumberAttribute(direction.stride).value_or(0);
  return size && stride > 0 ? std::optional(std::ceil(*size / stride)) : std::nullopt;
}

// The extent that a transposed convolution gives the image `of`, if it neither crops nor extends the result.
std::optional<double> TransposedExtent(const Subject& s, const Direction& direction) {
  const std::optional<double> size = Extent(s, s.value, direction);
  const std::optional<double> window = WindowExtent(s, direction);
  const std::optional<double> stride = s.NumberAttribute(direction.stride);
  if (!size || !window || !stride) return std::nullopt;
  return *size * *stride + (s.TextAttribute("padding") == "SAME" ? 0 : std::max(0.0, *window - *stride));
}

// From a resize's input to its output. With `align_corners` it is the gaps between pixels that multiply.
std::optional<double> ResizeFactor(const Subject& s, const Direction& direction) {
  const std::optional<double> before = Extent(s, s.Input(0), direction);
  const std::optional<double> after = Extent(s, s.Output(0), direction);
  if (!before || !after) return std::nullopt;
  const double corner = s.NumberAttribute("align_corners").value_or(0);
  if (corner != 0 && *after == 1) return 1;
  return *before > corner ? (*after - corner) / (*before - corner) : INFINITY;
}

// Strided slices, whose inputs are the tensor, `begin`, `end` and `strides`.

// For each axis, with unit strides: by how much the end lies past the tensor's.
void SliceOverrun(const Subject& s, Reading& out) {
  const auto begins = s.Integers(s.Input(1));
  const auto ends = s.Integers(s.Input(2));
  if (!begins || !ends || begins->size() != ends->size()) return out.Unknown();
  out.is_list = true;
  for (size_t axis = 0; axis < ends->size(); ++axis) {
    const double begin = IsMasked(s, "begin_mask", axis) ? 0 : (*begins)[axis];
    const double offset = s.NumberAttribute("offset").value_or(0) != 0 ? begin : 0;
    const double end = IsMasked(s, "end_mask", axis) ? 0 : (*ends)[axis] + offset;
    const std::optional<int64_t> size = s.Size(s.Input(0), axis);
    size ? out.Number(end <= 0 ? end : end - *size) : out.Unknown();
  }
}

// For each axis: where the slice begins, counted from the tensor's start.
void SliceStarts(const Subject& s, Reading& out) {
  const auto begins = s.Integers(s.Input(1));
  if (!begins) return out.Unknown();
  out.is_list = true;
  for (size_t axis = 0; axis < begins->size(); ++axis) {
    const double begin = IsMasked(s, "begin_mask", axis) ? 0 : (*begins)[axis];
    const std::optional<int64_t> size = s.Size(s.Input(0), axis);
    size ? out.Number(begin < 0 ? begin + *size : begin) : out.Unknown();
  }
}

// The number of elements from `begin` up to `end` on an axis. An absent bound is the axis's edge.
double SliceLength(double size, std::optional<double> begin, std::optional<double> end, double stride) {
  const double first = stride > 0 ? 0 : -1;
  const double last = first + size;
  const auto place = [&](double bound) { return std::clamp(bound < 0 ? bound + size : bound, first, last); };
  const double from = begin ? place(*begin) : stride > 0 ? first : last;
  const double to = end ? place(*end) : stride > 0 ? last : first;
  return std::max(0.0, std::ceil((to - from) / stride));
}

// The shape of a strided slice whose bounds are taken axis by axis, as if it had no ellipsis and no new axes.
void SlicedShape(const Subject& s, Reading& out) {
  if (s.Input(0) == kNoValue || !s.TypeOf(s.Input(0)).has_rank) return out.Unknown();
  const std::span<const Dim> dims = s.model[s.TypeOf(s.Input(0)).dims];
  const auto begins = s.Integers(s.Input(1));
  const auto ends = s.Integers(s.Input(2));
  const auto strides = s.Integers(s.Input(3));
  if (!begins || !ends || !strides) return out.Unknown();
  if (std::min({begins->size(), ends->size(), strides->size()}) < dims.size()) return out.Unknown();
  out.is_list = true;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const auto bound = [&](string_view mask, const std::vector<int64_t>& bounds) {
      return IsMasked(s, mask, axis) ? std::nullopt : std::optional<double>(bounds[axis]);
    };
    if (IsMasked(s, "shrink_axis_mask", axis)) continue;
    const Dim dim = dims[axis];
    const double stride = (*strides)[axis];
    dim.is_number() && stride != 0
        ? out.Number(SliceLength(dim.number(), bound("begin_mask", *begins), bound("end_mask", *ends), stride))
        : out.Unknown();
  }
}

using enum Takes;
constexpr Gives kNumber = Gives::kNumber;
constexpr Reads kTypes = Reads::kTypes;

constexpr Fact kFacts[] = {
    {"image_size", kOperand, kNumber, kTypes, HeightAndWidth<OwnExtent>},
    {"image_area", kOperand, kNumber, kTypes, Area<OwnExtent>},
    {"window_area", kNode, kNumber, kTypes, Area<WindowExtent>},
    {"window_padding", kNode, kNumber, kTypes, HeightAndWidth<Padding>},
    {"taken_strides", kNode, kNumber, kTypes, HeightAndWidth<TakenStride>},
    {"transposed_size", kOperand, kNumber, kTypes, HeightAndWidth<TransposedExtent>},
    {"resize_factors", kNode, kNumber, kTypes, HeightAndWidth<ResizeFactor>},
    {"strided_size", kOperand, kNumber, kTypes, HeightAndWidth<StridedExtent>},
    {"slice_overrun", kNode, kNumber, Reads::kAnything, SliceOverrun},
    {"slice_starts", kNode, kNumber, Reads::kAnything, SliceStarts},
    {"sliced_shape", kNode, kNumber, Reads::kAnything, SlicedShape},
};

}  // namespace

std::span<const Fact> WindowFacts() { return kFacts; }

}  // namespace oplens
