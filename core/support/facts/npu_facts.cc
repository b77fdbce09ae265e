// What an NPU's compiler measures: products of sizes, the axes that an op works along, and weights.
// Axes that are counted from the end are negative.
#include <cmath>
#include <numeric>

#include "core/ir/tensor_data.h"
#include "core/support/facts/sizes.h"

namespace oplens {
namespace {

double Product(std::span<const double> numbers) {
  return std::accumulate(numbers.begin(), numbers.end(), 1.0, std::multiplies());
}

using SizeOf = std::optional<int64_t> (*)(const Subject& s, ValueId of, int64_t axis);

std::optional<int64_t> StoredSize(const Subject& s, ValueId of, int64_t axis) { return s.Size(of, axis); }

std::optional<Numbers> Sizes(const Subject& s, ValueId value, SizeOf size_of = StoredSize) {
  if (value == kNoValue || !s.TypeOf(value).has_rank) return std::nullopt;
  Numbers sizes;
  for (uint32_t axis = 0; axis < s.TypeOf(value).dims.count; ++axis) {
    const std::optional<int64_t> size = size_of(s, value, axis);
    if (!size) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

// Shapes.

void UnitBatchShape(const Subject& s, Reading& out) {
  const Type& type = s.TypeOf(s.value);
  if (!type.has_rank) return out.Unknown();
  out.is_list = true;
  for (uint32_t axis = 0; axis < type.dims.count; ++axis) out.NumberOrUnknown(UnitBatchSize(s, s.value, axis));
}

std::optional<Numbers> DynamicAxes(const Subject& s) {
  const Type& declared = s.model.type(s.value);
  if (!declared.has_rank) return std::nullopt;
  Numbers axes;
  for (uint32_t axis = 0; axis < declared.dims.count; ++axis) {
    if (!s.model[declared.dims][axis].is_number()) axes.push_back(axis);
  }
  return axes;
}

// For each axis, the product of its size and those before it.
std::optional<Numbers> OuterSizes(const Subject& s) {
  std::optional<Numbers> sizes = Sizes(s, s.value, UnitBatchSize);
  if (sizes) std::partial_sum(sizes->begin(), sizes->end(), sizes->begin(), std::multiplies());
  return sizes;
}

// For each axis, the product of its size and those after it.
std::optional<Numbers> InnerSizes(const Subject& s) {
  std::optional<Numbers> sizes = Sizes(s, s.value, UnitBatchSize);
  if (sizes) std::partial_sum(sizes->rbegin(), sizes->rend(), sizes->rbegin(), std::multiplies());
  return sizes;
}

// The product of all sizes but the two smallest: the most planes that the tensor can be cut into.
void MostPlanes(const Subject& s, Reading& out) {
  std::optional<Numbers> sizes = Sizes(s, s.value, UnitBatchSize);
  if (!sizes) return out.Unknown();
  std::ranges::sort(*sizes);
  out.Number(Product(std::span(*sizes).subspan(std::min<size_t>(2, sizes->size()))));
}

void ChannelRatio(const Subject& s, Reading& out) {
  const std::optional<int64_t> channels = s.Size(s.value, -1);
  const std::optional<int64_t> other = s.Size(s.other, -1);
  channels&& other > 0 ? out.Number(static_cast<double>(*channels) / *other) : out.Unknown();
}

// For each axis, counted from the end, the larger of the two sizes.
Numbers LargerSizes(Numbers longer, Numbers shorter) {
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  std::transform(shorter.rbegin(), shorter.rend(), longer.rbegin(), longer.rbegin(), std::ranges::max);
  return longer;
}

// With sizes of 1 in front, if it has fewer than four axes.
std::optional<Numbers> PaddedSizes(const Subject& s, ValueId value) {
  std::optional<Numbers> sizes = Sizes(s, value);
  if (sizes && sizes->size() < 4) sizes->insert(sizes->begin(), 4 - sizes->size(), 1);
  return sizes;
}

std::optional<Numbers> Shape4d(const Subject& s) { return PaddedSizes(s, s.value); }

// Empty if the two do not fit. As in Vela, that test pairs their axes from the front.
std::optional<Numbers> BroadcastShape4d(const Subject& s) {
  const std::optional<Numbers> own = PaddedSizes(s, s.value);
  const std::optional<Numbers> other = PaddedSizes(s, s.other);
  if (!own || !other) return std::nullopt;
  const auto fit = [](double a, double b) { return a == b || a == 1 || b == 1; };
  const auto [own_end, other_end] = std::ranges::mismatch(*own, *other, fit);
  return own_end == own->end() || other_end == other->end() ? LargerSizes(*own, *other) : Numbers{};
}

std::optional<Numbers> BroadcastBatch(const Subject& s) {
  const std::optional<Numbers> own = Sizes(s, s.value);
  const std::optional<Numbers> other = Sizes(s, s.other);
  if (!own || !other) return std::nullopt;
  Numbers sizes = LargerSizes(*own, *other);
  sizes.resize(std::max<size_t>(sizes.size(), 2) - 2);
  return sizes;
}

// Axes.

// The node's `axis` attribute as a position in the value's shape, if it is one.
std::optional<int64_t> OwnAxis(const Subject& s, ValueId value) {
  const double rank = s.TypeOf(value).dims.count;
  const std::optional<double> axis = s.NumberAttribute("axis");
  if (!axis || *axis < -rank || *axis >= rank) return std::nullopt;
  return *axis < 0 ? *axis + rank : *axis;
}

void HasAxis(const Subject& s, Reading& out) {
  s.TypeOf(s.value).has_rank ? out.Bool(OwnAxis(s, s.value).has_value()) : out.Unknown();
}

std::optional<Numbers> SizesBesideAxis(const Subject& s) {
  std::optional<Numbers> sizes = Sizes(s, s.value);
  if (const std::optional<int64_t> axis = OwnAxis(s, s.value); sizes && axis) sizes->erase(sizes->begin() + *axis);
  return sizes;
}

// By how much `of` is longer along the node's axis than all its inputs together. It does not apply to a dynamic axis.
void AxisSurplus(const Subject& s, Reading& out) {
  const std::optional<int64_t> axis = OwnAxis(s, s.value);
  const std::span<const Dim> declared = s.model[s.model.type(s.value).dims];
  if (!axis || *axis >= std::ssize(declared) || !declared[*axis].is_number()) return;
  double surplus = declared[*axis].number();
  for (const ValueId input : s.model.inputs(s.node)) {
    const std::optional<int64_t> size = s.Size(input, *axis);
    if (!size) return out.Unknown();
    surplus -= *size;
  }
  out.Number(surplus);
}

// The entries of the constant `of` as axes of `with`, counted from the end.
std::optional<Numbers> ListedAxes(const Subject& s) {
  const std::optional<std::vector<int64_t>> listed = s.Integers(s.value);
  const Type& tensor = s.TypeOf(s.other);
  if (!listed || !tensor.has_rank) return std::nullopt;
  Numbers axes;
  for (const int64_t axis : *listed) axes.push_back(axis < 0 ? axis : axis - int64_t{tensor.dims.count});
  return axes;
}

std::optional<Numbers> AxesFromEnd(const Subject& s) {
  std::optional<Numbers> axes = ListedAxes(s);
  if (!axes) return std::nullopt;
  std::ranges::sort(*axes);
  axes->erase(std::unique(axes->begin(), axes->end()), axes->end());
  return axes;
}

template <SizeOf kSizeOf>
std::optional<Numbers> SizesAlongAxes(const Subject& s) {
  const std::optional<Numbers> axes = AxesFromEnd(s);
  if (!axes) return std::nullopt;
  Numbers sizes;
  for (const double axis : *axes) {
    const std::optional<int64_t> size = axis < 0 ? kSizeOf(s, s.other, static_cast<int64_t>(axis)) : std::nullopt;
    if (!size) return std::nullopt;
    sizes.push_back(*size);
  }
  return sizes;
}

void ReducedElements(const Subject& s, Reading& out) {
  const std::optional<Numbers> sizes = SizesAlongAxes<UnitBatchSize>(s);
  sizes ? out.Number(Product(*sizes)) : out.Unknown();
}

// The axes that the permutation `of` does not leave in place.
std::optional<Numbers> MovedAxes(const Subject& s) {
  const std::optional<Numbers> order = ListedAxes(s);
  if (!order) return std::nullopt;
  Numbers moved;
  double place = -std::ssize(*order);
  for (const double axis : *order) {
    if (axis != place) moved.push_back(place);
    ++place;
  }
  return moved;
}

// The axes of `with` along which a strided slice's strides, `of`, are not 1. Each stride stands for the next axis,
// even under `new_axis_mask`, but for the one under `ellipsis_mask`.
std::optional<Numbers> StridedAxes(const Subject& s) {
  const std::optional<std::vector<int64_t>> strides = s.Integers(s.value);
  const Type& tensor = s.TypeOf(s.other);
  if (!strides || !tensor.has_rank) return std::nullopt;
  Numbers axes;
  int64_t axis = -int64_t{tensor.dims.count};
  for (int64_t i = 0; i < std::ssize(*strides); ++i, ++axis) {
    if (IsMasked(s, "ellipsis_mask", i)) {
      axis = i - std::ssize(*strides);
    } else if ((*strides)[i] != 1 && axis < 0) {
      axes.push_back(axis);
    }
  }
  return axes;
}

// Weights.

const Constant* DenseConstant(const Subject& s) {
  const ConstantId id = s.model[s.value].constant;
  if (id == kNoConstant) return nullptr;
  const Constant& constant = s.model[id];
  const std::optional<uint64_t> bytes = DenseBytes(s.model, constant.type);
  const bool is_whole = bytes && *bytes <= constant.bytes.size;
  return is_whole && constant.encoding == Encoding::kRaw && constant.sparsity == kNoSparsity ? &constant : nullptr;
}

template <typename Element, typename Visit>
bool StreamAs(const Model& model, const Constant& constant, Visit visit) {
  constexpr uint64_t kChunk = (1 << 14) / sizeof(Element);
  Element chunk[kChunk];
  const uint64_t count = ElementCount(model, constant.type).value_or(0);
  for (uint64_t first = 0; first < count; first += kChunk) {
    const std::span<Element> part(chunk, std::min(kChunk, count - first));
    const std::span<char> bytes(reinterpret_cast<char*>(chunk), part.size_bytes());
    if (!ReadStoredBytes(model, constant, first * sizeof(Element), bytes).ok()) return false;
    for (const Element element : part) visit(static_cast<double>(element));
  }
  return true;
}

// Visits the elements of an integer constant in order, in fixed memory. Returns whether it could.
template <typename Visit>
bool Stream(const Model& model, const Constant& constant, Visit visit) {
  switch (model[constant.type].element) {
    case ElementType::kInt8:
      return StreamAs<int8_t>(model, constant, visit);
    case ElementType::kUint8:
      return StreamAs<uint8_t>(model, constant, visit);
    case ElementType::kInt16:
      return StreamAs<int16_t>(model, constant, visit);
    case ElementType::kInt32:
      return StreamAs<int32_t>(model, constant, visit);
    case ElementType::kInt64:
      return StreamAs<int64_t>(model, constant, visit);
    default:
      return false;
  }
}

// How many elements are -1 for a reader that takes them as int32, whatever their type.
void InferredInt32s(const Subject& s, Reading& out) {
  const Constant* constant = DenseConstant(s);
  double count = 0;
  const auto add = [&](double element) { count += element == -1; };
  constant&& StreamAs<int32_t>(s.model, *constant, add) ? out.Number(count) : out.Unknown();
}

// A channel's own zero point, or else the first, or else 0.
double ZeroPoint(const Subject& s, size_t channel) {
  const Quantization* affine = s.Affine(s.value);
  if (!affine || affine->zero_points.count == 0) return 0;
  return s.model[affine->zero_points][channel < affine->zero_points.count ? channel : 0];
}

// The least and the greatest element, as stored; empty if there is none.
std::optional<Numbers> ValueRange(const Subject& s) {
  const Constant* constant = DenseConstant(s);
  double least = INFINITY;
  double greatest = -INFINITY;
  const auto widen = [&](double element) {
    least = std::min(least, element);
    greatest = std::max(greatest, element);
  };
  if (!constant || !Stream(s.model, *constant, widen)) return std::nullopt;
  return least <= greatest ? Numbers{least, greatest} : Numbers{};
}

// The same, by the first scale and zero point.
void RealValueRange(const Subject& s, Reading& out) {
  const std::optional<Numbers> range = ValueRange(s);
  if (!range) return out.Unknown();
  out.is_list = true;
  for (const double end : *range) out.Float(static_cast<float>(end - ZeroPoint(s, 0)) * s.Scale(s.value).value_or(1));
}

// For each index along the first or the last axis, the sum of its elements' distances from its zero point.
template <bool kAlongLast>
std::optional<Numbers> AbsoluteSums(const Subject& s) {
  const Constant* constant = DenseConstant(s);
  const std::optional<int64_t> channels = s.Size(s.value, kAlongLast ? -1 : 0);
  if (!constant || !channels) return std::nullopt;
  const uint64_t count = ElementCount(s.model, constant->type).value_or(0);
  if (count == 0) return Numbers{};
  if (std::cmp_greater(*channels, count) || *channels == 0) return std::nullopt;
  Numbers zero_points(*channels);
  for (size_t channel = 0; channel < zero_points.size(); ++channel) zero_points[channel] = ZeroPoint(s, channel);

  Numbers sums(*channels);
  const uint64_t run = kAlongLast ? 1 : count / *channels;
  size_t channel = 0;
  uint64_t left = run;
  const auto add = [&](double element) {
    sums[channel] += std::abs(element - zero_points[channel]);
    if (--left > 0) return;
    left = run;
    if (++channel == sums.size()) channel = 0;
  };
  return Stream(s.model, *constant, add) ? std::optional(std::move(sums)) : std::nullopt;
}

using enum Takes;
constexpr Gives kNumber = Gives::kNumber;
constexpr Reads kTypes = Reads::kTypes;
constexpr Reads kElements = Reads::kAnything;

constexpr Fact kFacts[] = {
    {"dynamic_axes", kOperand, kNumber, kTypes, List<DynamicAxes>},
    {"unit_batch_shape", kOperand, kNumber, kTypes, UnitBatchShape},
    {"outer_sizes", kOperand, kNumber, kTypes, List<OuterSizes>},
    {"inner_sizes", kOperand, kNumber, kTypes, List<InnerSizes>},
    {"most_planes", kOperand, kNumber, kTypes, MostPlanes},
    {"channel_ratio", kTwoOperands, kNumber, kTypes, ChannelRatio},
    {"shape_4d", kOperand, kNumber, kTypes, List<Shape4d>},
    {"broadcast_shape_4d", kTwoOperands, kNumber, kTypes, List<BroadcastShape4d>},
    {"broadcast_batch", kTwoOperands, kNumber, kTypes, List<BroadcastBatch>},
    {"has_axis", kOperand, Gives::kBool, kTypes, HasAxis},
    {"sizes_beside_axis", kOperand, kNumber, kTypes, List<SizesBesideAxis>},
    {"axis_surplus", kOperand, kNumber, kTypes, AxisSurplus},
    {"axes_from_end", kTwoOperands, kNumber, kElements, List<AxesFromEnd>},
    {"reduced_sizes", kTwoOperands, kNumber, kElements, List<SizesAlongAxes<UnitBatchSize>>},
    {"sizes_along_axes", kTwoOperands, kNumber, kElements, List<SizesAlongAxes<StoredSize>>},
    {"reduced_elements", kTwoOperands, kNumber, kElements, ReducedElements},
    {"moved_axes", kTwoOperands, kNumber, kElements, List<MovedAxes>},
    {"strided_axes", kTwoOperands, kNumber, kElements, List<StridedAxes>},
    {"inferred_int32s", kOperand, kNumber, kElements, InferredInt32s},
    {"value_range", kOperand, kNumber, kElements, List<ValueRange>},
    {"real_value_range", kOperand, kNumber, kElements, RealValueRange},
    {"first_axis_sums", kOperand, kNumber, kElements, List<AbsoluteSums<false>>},
    {"last_axis_sums", kOperand, kNumber, kElements, List<AbsoluteSums<true>>},
};

}  // namespace

std::span<const Fact> NpuFacts() { return kFacts; }

}  // namespace oplens
