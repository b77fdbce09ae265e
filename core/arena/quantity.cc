#include "core/arena/quantity.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

// The interpreter counts sizes and offsets in an int.
constexpr int64_t kLargestSize = INT32_MAX;

std::string NameOf(const Model& model, ValueId value) { return absl::StrCat("\"", model[model[value].name], "\""); }

[[noreturn]] void ThrowUntold(const Model& model, NodeId node) {
  ThrowUnknownArena("the operands and options of ", model[model.op(node).name], " (", model.Address(node),
                    ") do not tell what its kernel needs");
}

}  // namespace

std::span<const Dim> StoredSizes::Dims(ValueId value) const {
  if (resized_.contains(value)) ThrowUnknownArena("a kernel changes the shape of ", NameOf(model_, value));
  return model_[model_[model_[value].initial_type].dims];
}

uint64_t StoredSizes::Elements(ValueId value) const {
  if (const auto found = resized_.find(value); found != resized_.end()) return found->second;
  const std::optional<uint64_t> count = ElementCount(model_, model_[value].initial_type);
  if (!count) ThrowUnknownArena("the file stores no size for ", NameOf(model_, value));
  if (*count > kLargestSize) ThrowUnknownArena(NameOf(model_, value), " is larger than the interpreter can count");
  return *count;
}

uint64_t StoredSizes::Width(ValueId value) const {
  const ElementType element = model_.type(value).element;
  const int bits = Info(element).bits;
  if (bits > 0 && bits % 8 == 0) return bits / 8;
  const auto found = widths_.find(element);
  if (found == widths_.end()) ThrowUnknownArena("the elements of ", NameOf(model_, value), " have no known size");
  return found->second;
}

uint64_t StoredSizes::Bytes(ValueId value) const {
  if (!resized_.empty() && resized_.contains(value)) return Elements(value) * Width(value);
  std::optional<uint64_t>& bytes = type_bytes_[Index(model_[value].initial_type)];
  if (!bytes) bytes = Elements(value) * Width(value);
  return *bytes;
}

uint32_t StoredSizes::Scales(ValueId value) const {
  const QuantizationId id = model_[value].quantization;
  return id == kNoQuantization || model_[id].zero_points.count == 0 ? 0 : model_[id].scales.count;
}

void StoredSizes::Resize(ValueId value, uint64_t elements) {
  if (ElementCount(model_, model_[value].initial_type) != elements) resized_[value] = elements;
}

std::optional<OperandName> OperandName::Parse(string_view text) {
  if (text == "inputs" || text == "outputs") return OperandName{text == "outputs"};
  const bool is_output = absl::ConsumePrefix(&text, "out");
  uint32_t position = 0;
  if (!(is_output || absl::ConsumePrefix(&text, "in")) || !absl::SimpleAtoi(text, &position)) return std::nullopt;
  return OperandName{is_output, position};
}

std::span<const ValueId> OperandName::Of(const Model& model, NodeId node) const {
  const std::span<const ValueId> all = is_output ? model.outputs(node) : model.inputs(node);
  if (!position) return all;
  return *position < all.size() ? all.subspan(*position, 1) : all.first(0);
}

Quantity::Name::Name(string_view text) {
  if (int64_t parsed = 0; absl::SimpleAtoi(text, &parsed)) number = parsed;
  if (number || text.empty()) return;
  const std::pair<string_view, string_view> indexed = absl::StrSplit(absl::StripSuffix(text, "]"), '[');
  const std::pair<string_view, string_view> dotted = absl::StrSplit(indexed.first, '.');
  operand = OperandName::Parse(dotted.first);
  word = std::string(operand ? dotted.second : text);
  if (!indexed.second.empty()) {
    for (const string_view index : absl::StrSplit(indexed.second, ':')) indices.emplace_back(index);
  }
  constexpr std::array<string_view, 5> kMeasures = {"", "rank", "last", "width", "scales"};
  if (operand && (std::ranges::count(kMeasures, word) == 0 || indices.size() > 2)) {
    ThrowMalformed("\"", text, "\" is no measure of an operand");
  }
}

int64_t Quantity::Name::OfDims(const StoredSizes& sizes, NodeId node, std::span<const Dim> dims) const {
  const int64_t rank = std::ssize(dims);
  if (word == "rank") return rank;
  const auto index = [&](size_t which, int64_t otherwise) {
    const bool is_given = which < indices.size() && (indices[which].number || !indices[which].word.empty());
    const int64_t given = is_given ? indices[which].Of(sizes, node) : otherwise;
    return given < 0 ? given + rank : given;
  };
  const int64_t first = index(0, word == "last" ? -1 : 0);
  const int64_t end = indices.size() == 2 ? index(1, rank) : std::min(first, rank) + 1;
  if (first < 0 || first > end || end > rank) ThrowUntold(sizes.model(), node);
  int64_t product = 1;
  for (const Dim dim : dims.subspan(first, end - first)) {
    if (!dim.is_number() || product > kLargestSize) ThrowUntold(sizes.model(), node);
    product *= dim.number();
  }
  return product;
}

int64_t Quantity::Name::Of(const StoredSizes& sizes, NodeId node) const {
  const Model& model = sizes.model();
  if (number) return *number;
  if (!operand) {
    const Attribute* attribute = model.FindAttribute(node, word);
    constexpr std::array kWhole = {AttributeKind::kBool, AttributeKind::kInt, AttributeKind::kUint};
    if (!attribute || attribute->is_list || std::ranges::count(kWhole, attribute->kind) == 0) ThrowUntold(model, node);
    return attribute->word;
  }
  const std::span<const ValueId> values = operand->Of(model, node);
  if (!operand->position) return std::ssize(values);
  if (values.empty() || values[0] == kNoValue) ThrowUntold(model, node);
  if (word == "scales") return sizes.Scales(values[0]);
  if (word == "width") return static_cast<int64_t>(sizes.Width(values[0]));
  if (word.empty() && indices.empty()) return static_cast<int64_t>(sizes.Elements(values[0]));
  return OfDims(sizes, node, sizes.Dims(values[0]));
}

Quantity::Quantity(string_view text) {
  for (const string_view part : absl::StrSplit(text, '|')) {
    std::optional<Expression> expression = Expression::Parse(part);
    if (!expression || by_target_.size() == kTargets.size()) ThrowMalformed("\"", text, "\" is no quantity");
    Parsed& parsed = by_target_.emplace_back(Parsed{*std::move(expression)});
    for (const std::string& name : parsed.expression.names()) parsed.names.emplace_back(name);
    if (int64_t number = 0; absl::SimpleAtoi(part, &number)) parsed.number = number;
  }
}

int64_t Quantity::Of(const StoredSizes& sizes, NodeId node, Target target) const {
  const Parsed& parsed = target == Target::k32 ? by_target_.front() : by_target_.back();
  if (parsed.number) return *parsed.number;
  const Formula value = parsed.expression.Evaluate([&](size_t name) { return parsed.names[name].Of(sizes, node); });
  if (!value.is_known()) ThrowUntold(sizes.model(), node);
  constexpr double kFar = 0x1p53;
  return static_cast<int64_t>(std::clamp(value.AtSizeOne(), -kFar, kFar));
}

uint64_t Quantity::SizeOf(const StoredSizes& sizes, NodeId node, Target target) const {
  const int64_t size = Of(sizes, node, target);
  if (size < 0 || size > kLargestSize) ThrowUntold(sizes.model(), node);
  return size;
}

}  // namespace oplens
