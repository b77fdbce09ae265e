// Facts of how an operand is stored, and of a constant's elements.
#include <cmath>

#include "core/inference/rules/axes.h"
#include "core/ir/number_formats.h"
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

constexpr uint64_t kMostValues = 1024;

// A question can state that an operand is constant, but not that it is not.
void IsConstant(const Query& q, Reading& out) {
  q.node.is_question() && !q.node.IsConstant(q.of) ? out.Unknown() : out.Bool(q.node.IsConstant(q.of));
}

// Null if the operand is none.
const Constant* ConstantOf(const Query& q) {
  if (!q.node.IsConstant(q.of) && !q.node.is_question()) return nullptr;
  const Model& model = q.node.Everything().model;
  return q.node.IsConstant(q.of) ? &model[model[q.of].constant] : nullptr;
}

constexpr string_view kPlaces[] = {"embedded", "appended", "side_file"};

void Storage(const Query& q, Reading& out) {
  const auto& [embedded, appended, side_file] = kPlaces;
  if (q.of == kNoValue) return out.Text(q.node.metadata().has_data_outside ? appended : embedded);
  if (!q.node.IsConstant(q.of)) return;
  const Model& model = q.node.Fingerprinted().model;
  const Constant& constant = model[model[q.of].constant];
  out.Text(constant.is_in_side_file() ? side_file : constant.is_appended ? appended : embedded);
}

void FileOffset(const Query& q, Reading& out) {
  const Constant* constant = ConstantOf(q);
  if (constant && constant->file == kMainFile && constant->bytes.size > 0) out.Number(constant->bytes.offset);
}

// Visits the first `count` elements of a dense constant in order, in fixed memory. Returns whether it could.
template <typename Visit>
bool Stream(const Query& q, uint64_t count, Visit visit) {
  const Constant* constant = ConstantOf(q);
  const ElementType type = constant ? q.node[constant->type].element : ElementType::kUnknown;
  if (!IsDecodable(type) || constant->sparsity != kNoSparsity || constant->encoding == Encoding::kOpaque) return false;
  std::vector<double> numbers;
  const auto decode = [&](const Chunk& chunk) {
    numbers.resize(chunk.count);
    ToNumbers(type, chunk.bytes, 0, numbers);
    for (const double number : numbers) visit(number);
  };
  const Model& model = q.node.Everything().model;
  const Interrupt interrupt = [&] { return q.node.meter().Check(); };
  const absl::StatusOr<uint64_t> read = CatchStatus(
      [&]() -> absl::StatusOr<uint64_t> { return ForEachChunk(model, *constant, 0, count, interrupt, decode); });
  q.node.meter().Tick(count);
  return read.ok() && *read == count;
}

// Of a large constant it gives only as much as the measure's next key will keep.
void Values(const Query& q, Reading& out) {
  const Constant* constant = ConstantOf(q);
  const std::optional<uint64_t> count = q.node.ElementCount(q.of);
  if (!constant || !count) return out.Unknown();
  const Model& model = q.node.Everything().model;
  std::optional<std::vector<double>> numbers = ReadNumbers(model, model[q.of].constant, kMostValues);
  const Literal* next = numbers || q.measure.steps.empty() ? nullptr : q.measure.Setting(q.measure.steps[0].key);
  const Datum wanted = next && next->items.size() == 1 ? ToDatum(next->items[0]) : Datum();
  if (wanted.text == "min" || wanted.text == "max") {
    double least = INFINITY, greatest = -INFINITY;
    const auto widen = [&](double element) {
      least = std::min(least, element);
      greatest = std::max(greatest, element);
    };
    if (Stream(q, *count, widen)) numbers = {least, greatest};
  } else if (wanted.is_number() && q.measure.steps[0].key == Key::kAt && wanted.number >= 0 &&
             wanted.number < kMostValues) {
    std::vector<double> head;
    if (Stream(q, std::min(*count, kMostValues), [&](double element) { head.push_back(element); })) numbers = head;
  }
  if (!numbers) return out.Unknown();
  out.is_list = true;
  const bool is_float = q.node.TypeOf(q.of).element == ElementType::kFloat32;
  for (const double number : *numbers) is_float ? out.Float(number) : out.Number(number);
}

// An entry that is out of range stays as it is.
void Axes(const Query& q, Reading& out) {
  std::optional<std::vector<int64_t>> axes = q.node.Integers(q.of);
  const Type& tensor = q.node.TypeOf(q.with);
  if (!axes || !tensor.has_rank) return out.Unknown();
  for (int64_t& axis : *axes) axis = inference::ToAxis(axis, tensor.dims.count).value_or(axis);
  const Literal* sort = q.measure.Setting(Key::kSort);
  if (!sort || std::get<bool>(sort->items[0])) {
    std::ranges::sort(*axes);
    axes->erase(std::unique(axes->begin(), axes->end()), axes->end());
  }
  out.is_list = true;
  for (const int64_t axis : *axes) out.Number(axis);
}

void ChannelSums(const Query& q, Reading& out) {
  const std::span<const Dim> dims = q.node[q.node.TypeOf(q.of).dims];
  const std::vector<int64_t> axes = AxesIn(q.node.LayoutOf(q.of), dims.size(), "O");
  const std::optional<size_t> axis = axes.empty() ? std::nullopt : inference::ToAxis(axes[0], dims.size());
  const std::optional<uint64_t> count = q.node.ElementCount(q.of);
  const Constant* constant = ConstantOf(q);
  const bool is_whole = constant && q.node.ByteSize(q.of) <= constant->bytes.size;
  if (!axis || !count || !is_whole || q.node.QuantizationOf(q.of).scheme > QuantizationLayout::Scheme::kPerAxis)
    return out.Unknown();
  std::vector<double> sums(*count == 0 ? 0 : dims[*axis].number());
  uint64_t run = 1;  // How many elements in a row belong to one channel.
  for (const Dim dim : dims.subspan(*axis + 1)) run *= dim.number();
  const std::span<const int64_t> points = q.node.ZeroPoints(q.of);
  size_t channel = 0;
  uint64_t left = run;
  const auto add = [&](double element) {
    sums[channel] += std::abs(element - (points.empty() ? 0 : points[channel < points.size() ? channel : 0]));
    if (--left > 0) return;
    left = run;
    if (++channel == sums.size()) channel = 0;
  };
  if (!Stream(q, *count, add)) return out.Unknown();
  out.is_list = true;
  for (const double sum : sums) out.Number(sum);
}

constexpr string_view kFilterRole[] = {"filter"};
constexpr FactDetails kPlaceDetails{.choices = kPlaces};
constexpr FactDetails kOfFilter{.needs_any_role = kFilterRole};

using enum Takes;
using enum Gives;
constexpr Fact kConstantTable[] = {
    {"is_constant", kOperand, kBool, IsConstant, "{of} is constant|{of} is not constant"},
    {"is_folded", kOperand, kBool,
     [](const Query& q, Reading& out) { out.Bool(q.node.IsFolded(q.of, q.measure.name)); },
     "{of} is computed ahead of time ({name})|{of} is not computed ahead of time ({name})", Names::kFold},
    {"folds_to_constant", kOperand, kBool,
     [](const Query& q, Reading& out) { q.node.IsFolded(q.of, q.measure.name) ? out.Bool(true) : IsConstant(q, out); },
     "{of} is constant|{of} is not constant", Names::kFold},
    {"is_sparse", kOperand, kBool, [](const Query& q, Reading& out) { out.Bool(q.node.IsSparse(q.of)); },
     "{of} is sparse|{of} is not sparse"},
    {"is_variable", kOperand, kBool, [](const Query& q, Reading& out) { out.Bool(q.node.IsVariable(q.of)); },
     "{of} is a variable|{of} is not a variable"},
    {"storage", kOperandOrNode, kText, Storage, "the data of {of}", kNoName, kPlaceDetails},
    {"file_offset", kOperand, kNumber, FileOffset,
     "the place of {of} in the file|{of} starts at byte {value} of the file"},
    {"values", kOperand, kNumbers, Values, "the value{s} of {of}"},
    {"axes", kTwoOperands, kNumbers, Axes, "the list of axes in {of}"},
    {"channel_sums", kOperand, kNumbers, ChannelSums, "the sum{s} of absolute weights per output channel of {of}",
     kNoName, kOfFilter},
};

}  // namespace

constexpr std::span<const Fact> kConstantFacts = kConstantTable;

}  // namespace oplens
