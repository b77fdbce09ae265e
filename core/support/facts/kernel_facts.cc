// What the kernels of a microcontroller runtime check. They never resize a tensor, so they compare the shapes that the
// file stores; and they read one scale and one zero point from every tensor, both 0 if it has none.
#include <cmath>

#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/support/fact.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

std::optional<std::span<const Dim>> Dims(const Subject& s, ValueId of) {
  if (of == kNoValue || !s.TypeOf(of).has_rank) return std::nullopt;
  return s.model[s.TypeOf(of).dims];
}

// Old converters stored a scalar's shape as [0].
std::optional<std::span<const Dim>> DimsOrOldScalar(const Subject& s) {
  const auto dims = Dims(s, s.value);
  return dims && dims->size() == 1 && dims->front() == Dim::Number(0) ? dims->first(0) : dims;
}

void UnsizedAxes(const Subject& s, Reading& out) {
  const auto dims = DimsOrOldScalar(s);
  if (!dims) return out.Unknown();
  out.Number(std::ranges::count_if(*dims, [](Dim dim) { return !dim.is_number() || dim.number() == 0; }));
}

void HasEmptyAxis(const Subject& s, Reading& out) {
  const auto dims = DimsOrOldScalar(s);
  dims ? out.Bool(std::ranges::count(*dims, Dim::Number(0)) > 0) : out.Unknown();
}

void RankDifference(const Subject& s, Reading& out) {
  const auto dims = Dims(s, s.value);
  const auto other = Dims(s, s.other);
  dims&& other ? out.Number(std::ssize(*dims) - std::ssize(*other)) : out.Unknown();
}

// The last size, less the attribute `name`.
void LastSizeBeyond(const Subject& s, Reading& out) {
  const std::optional<int64_t> size = s.Size(s.value, -1);
  const std::optional<double> limit = s.NumberAttribute(s.name);
  size&& limit ? out.Number(*size - *limit) : out.Unknown();
}

// How many whole times the last size of `with` goes into that of `of`.
void GroupCount(const Subject& s, Reading& out) {
  const std::optional<int64_t> channels = s.Size(s.value, -1);
  const std::optional<int64_t> group = s.Size(s.other, -1);
  out.NumberOrUnknown(channels && group > 0 ? std::optional(*channels / *group) : std::nullopt);
}

// Whether `of` broadcasts to the shape of `with`, apart from the last `kIgnored` axes.
template <int64_t kIgnored>
void BroadcastsTo(const Subject& s, Reading& out) {
  const auto dims = Dims(s, s.value);
  const auto target = Dims(s, s.other);
  if (!dims || !target) return out.Unknown();
  if (dims->size() > target->size()) return out.Bool(false);
  bool is_known = true;
  for (int64_t axis = -std::ssize(*dims); axis < -kIgnored; ++axis) {
    const std::optional<int64_t> size = s.Size(s.value, axis);
    const std::optional<int64_t> wanted = s.Size(s.other, axis);
    if (size == 1) continue;
    if (size && wanted && size != wanted) return out.Bool(false);
    is_known &= size && wanted;
  }
  is_known ? out.Bool(true) : out.Unknown();
}

// How many axes of `with` lie from the lowest that `of` lists to the highest.
void AxisSpan(const Subject& s, Reading& out) {
  std::optional<std::vector<int64_t>> axes = s.Integers(s.value);
  const auto dims = Dims(s, s.other);
  if (!axes || !dims) return out.Unknown();
  if (axes->empty()) return out.Number(0);
  for (int64_t& axis : *axes) axis += axis < 0 ? std::ssize(*dims) : 0;
  const auto [lowest, highest] = std::ranges::minmax(*axes);
  out.Number(static_cast<double>(highest) - lowest + 1);
}

// The shape of `of`, with the pairs of amounts in `with` added.
void PaddedShape(const Subject& s, Reading& out) {
  const auto dims = Dims(s, s.value);
  const std::optional<std::vector<int64_t>> amounts = s.Integers(s.other);
  if (!dims || !amounts || amounts->size() != 2 * dims->size()) return out.Unknown();
  out.is_list = true;
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    const Dim dim = (*dims)[axis];
    const double added = static_cast<double>((*amounts)[2 * axis]) + (*amounts)[2 * axis + 1];
    dim.is_number() ? out.Number(dim.number() + added) : out.Unknown();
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
  constexpr size_t kMaskBits = 32;
  const auto dims = Dims(s, s.Input(0));
  const auto begins = s.Integers(s.Input(1));
  const auto ends = s.Integers(s.Input(2));
  const auto strides = s.Integers(s.Input(3));
  if (!dims || !begins || !ends || !strides) return out.Unknown();
  if (std::min({begins->size(), ends->size(), strides->size(), kMaskBits}) < dims->size()) return out.Unknown();
  out.is_list = true;
  for (size_t axis = 0; axis < dims->size(); ++axis) {
    const auto is_masked = [&](string_view mask) {
      const Attribute* bits = s.FindAttribute(mask);
      return bits && (bits->word >> axis & 1);
    };
    const auto bound = [&](string_view mask, const std::vector<int64_t>& bounds) {
      return is_masked(mask) ? std::nullopt : std::optional<double>(bounds[axis]);
    };
    if (is_masked("shrink_axis_mask")) continue;
    const Dim dim = (*dims)[axis];
    const double stride = (*strides)[axis];
    dim.is_number() && stride != 0
        ? out.Number(SliceLength(dim.number(), bound("begin_mask", *begins), bound("end_mask", *ends), stride))
        : out.Unknown();
  }
}

// For each input or output of the graph that the attribute `name` calls: its bytes less those of the node's operand.
// They are paired from the end, because a condition comes first and is not passed on.
template <Side kSide>
void CallSizeErrors(const Subject& s, Reading& out) {
  const Attribute* called = s.FindAttribute(s.name);
  if (!called || called->is_list || called->kind != AttributeKind::kGraph) return out.Unknown();
  const Graph& graph = s.model[GraphId(called->word)];
  const std::span<const ValueId> inner = s.model[kSide == Side::kInputs ? graph.inputs : graph.outputs];
  const std::span<const ValueId> outer = kSide == Side::kInputs ? s.model.inputs(s.node) : s.model.outputs(s.node);
  if (inner.size() > outer.size()) return out.Unknown();
  const auto bytes = [&](ValueId of) { return of == kNoValue ? std::nullopt : DenseBytes(s.model, s.TypeIdOf(of)); };
  out.is_list = true;
  for (size_t i = 0; i < inner.size(); ++i) {
    const std::optional<uint64_t> expected = bytes(inner[i]);
    const std::optional<uint64_t> given = bytes(outer.last(inner.size())[i]);
    expected&& given ? out.Number(static_cast<double>(*expected) - *given) : out.Unknown();
  }
}

float FirstScale(const Subject& s, ValueId of) { return s.Scale(of).value_or(0); }

void FirstZeroPoint(const Subject& s, Reading& out) {
  const Quantization* affine = s.Affine(s.value);
  out.Number(affine && affine->zero_points.count > 0 ? s.model[affine->zero_points][0] : 0);
}

void QuantizedAxisSize(const Subject& s, Reading& out) {
  if (const Quantization* affine = s.Affine(s.value)) out.NumberOrUnknown(s.Size(s.value, affine->axis));
}

void ScaleTimes(const Subject& s, Reading& out) {
  const std::optional<double> factor = s.NumberAttribute(s.name);
  factor ? out.Number(*factor * FirstScale(s, s.value)) : out.Unknown();
}

// How far the scale of the operand "bias" is from the product of the scales of `of` and `with`.
void BiasScaleError(const Subject& s, Reading& out) {
  for (const auto& [schema, values] : GroupOperands(s.model, s.node, Side::kInputs)) {
    if (!schema || schema->name != "bias" || values.empty() || values[0] == kNoValue) continue;
    return out.Number(std::abs(double{FirstScale(s, s.value)} * FirstScale(s, s.other) - FirstScale(s, values[0])));
  }
}

// The same, in steps of the first output.
void RelativeBiasScaleError(const Subject& s, Reading& out) {
  BiasScaleError(s, out);
  const float step = FirstScale(s, s.Output(0));
  for (Datum& error : out.items) error.number = step > 0 ? error.number / step : INFINITY;
}

// For an output of an op that takes a pair of inputs for each: the first bytes of the second of its pair.
void AncillaryHeader(const Subject& s, Reading& out) {
  constexpr size_t kMostPairs = 256;  // Bounds the search for the output.
  std::span<const ValueId> outputs = s.model.outputs(s.node);
  outputs = outputs.first(std::min(outputs.size(), kMostPairs));
  const auto output = std::ranges::find(outputs, s.value);
  const ValueId ancillary = output == outputs.end() ? kNoValue : s.Input(2 * (output - outputs.begin()) + 1);
  if (ancillary == kNoValue || s.model[ancillary].constant == kNoConstant) return out.Unknown();
  std::array<char, 6> header{};
  if (!ReadStoredBytes(s.model, s.model[s.model[ancillary].constant], 0, header).ok()) return out.Unknown();
  out.is_list = true;
  for (const char byte : header) out.Number(static_cast<uint8_t>(byte));
}

// What the file's version says after its number. Does not apply if that is nothing.
void Container(const Subject& s, Reading& out) {
  constexpr string_view kSeparator = ", ";
  const string_view version = s.model.metadata().version;
  const size_t at = version.find(kSeparator);
  if (at != string_view::npos) out.Text(version.substr(at + kSeparator.size()));
}

using enum Takes;
using enum Gives;
constexpr Reads kTypes = Reads::kTypes;
constexpr Reads kScales = Reads::kScales;
constexpr Reads kAll = Reads::kAnything;

constexpr Fact kFacts[] = {
    {"unsized_axes", kOperand, kNumber, kTypes, UnsizedAxes},
    {"has_empty_axis", kOperand, kBool, kTypes, HasEmptyAxis},
    {"rank_difference", kTwoOperands, kNumber, kTypes, RankDifference},
    {"last_size_beyond", kOperand, kNumber, kTypes, LastSizeBeyond, Names::kAttribute},
    {"group_count", kTwoOperands, kNumber, kTypes, GroupCount},
    {"broadcasts_to", kTwoOperands, kBool, kTypes, BroadcastsTo<0>},
    {"batch_broadcasts_to", kTwoOperands, kBool, kTypes, BroadcastsTo<2>},
    {"axis_span", kTwoOperands, kNumber, kAll, AxisSpan},
    {"padded_shape", kTwoOperands, kNumber, kAll, PaddedShape},
    {"sliced_shape", kNode, kNumber, kAll, SlicedShape},
    {"argument_size_errors", kNode, kNumber, kAll, CallSizeErrors<Side::kInputs>, Names::kAttribute},
    {"result_size_errors", kNode, kNumber, kAll, CallSizeErrors<Side::kOutputs>, Names::kAttribute},
    {"first_scale", kOperand, kNumber, kScales,
     [](const Subject& s, Reading& out) { out.Float(FirstScale(s, s.value)); }},
    {"first_zero_point", kOperand, kNumber, kScales, FirstZeroPoint},
    {"quantized_axis_size", kOperand, kNumber, Reads::kStorage, QuantizedAxisSize},
    {"scale_times", kOperand, kNumber, kScales, ScaleTimes, Names::kAttribute},
    {"scale_difference", kTwoOperands, kNumber, kScales,
     [](const Subject& s, Reading& out) { out.Float(std::abs(FirstScale(s, s.value) - FirstScale(s, s.other))); }},
    {"bias_scale_error", kTwoOperands, kNumber, kScales, BiasScaleError},
    {"relative_bias_scale_error", kTwoOperands, kNumber, kScales, RelativeBiasScaleError},
    {"ancillary_header", kOperand, kNumber, kAll, AncillaryHeader},
    {"container", kNode, kText, kTypes, Container},
};

}  // namespace

std::span<const Fact> KernelFacts() { return kFacts; }

std::span<const Pass> KernelPasses() { return {}; }

}  // namespace oplens
