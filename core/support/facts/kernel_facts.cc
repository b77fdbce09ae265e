// What the kernels of a microcontroller runtime check. They never resize a tensor, so they compare the shapes that the
// file stores.
#include <array>

#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/support/facts/fact.h"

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

using enum Takes;
using enum Gives;
constexpr Reads kTypes = Reads::kTypes;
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
    {"argument_size_errors", kNode, kNumber, kAll, CallSizeErrors<Side::kInputs>, Names::kAttribute},
    {"result_size_errors", kNode, kNumber, kAll, CallSizeErrors<Side::kOutputs>, Names::kAttribute},
    {"ancillary_header", kOperand, kNumber, kAll, AncillaryHeader},
};

}  // namespace

std::span<const Fact> KernelFacts() { return kFacts; }

}  // namespace oplens
