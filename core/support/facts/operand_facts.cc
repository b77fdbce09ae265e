// Facts of one operand: its type, its shape, and how it is stored.
#include "core/ir/tensor_data.h"
#include "core/support/profile.h"

namespace oplens {
namespace {

void TextOrUnknown(string_view text, Reading& out) { text.empty() ? out.Unknown() : out.Text(text); }

constexpr string_view kKinds[] = {"tensor", "sparse", "sequence", "optional", "map"};  // In the order of TypeKind.

void ValueKind(const Subject& s, Reading& out) {
  if (s.TypeIdOf(s.value) == kUnknownType) return out.Unknown();
  out.Text(kKinds[static_cast<size_t>(s.TypeOf(s.value).kind)]);
}

void Bits(const Subject& s, Reading& out) {
  const int bits = Info(s.TypeOf(s.value).element).bits;
  bits == 0 ? out.Unknown() : out.Number(bits);
}

void Rank(const Subject& s, Reading& out) {
  const Type& type = s.TypeOf(s.value);
  type.has_rank ? out.Number(type.dims.count) : out.Unknown();
}

void Shape(const Subject& s, Reading& out) {
  const Type& type = s.TypeOf(s.value);
  if (!type.has_rank) return out.Unknown();
  out.is_list = true;
  for (const Dim dim : s.model[type.dims]) dim.is_number() ? out.Number(dim.number()) : out.Unknown();
}

void LeadingElements(const Subject& s, Reading& out) {
  const Type& type = s.TypeOf(s.value);
  if (!type.has_rank) return out.Unknown();
  double product = 1;
  for (uint32_t axis = 0; axis + 1 < type.dims.count; ++axis) {
    const std::optional<int64_t> size = s.Size(s.value, axis);
    if (!size) return out.Unknown();
    product *= *size;
  }
  out.Number(product);
}

void HasShapeOf(const Subject& s, Reading& out) {
  const Type& own = s.TypeOf(s.value);
  const Type& other = s.TypeOf(s.other);
  if (!own.has_rank || !other.has_rank) return out.Unknown();
  if (own.dims.count != other.dims.count) return out.Bool(false);
  bool is_sure = true;
  for (uint32_t axis = 0; axis < own.dims.count; ++axis) {
    const Dim a = s.model[own.dims][axis];
    const Dim b = s.model[other.dims][axis];
    if (a.is_number() && b.is_number() && a != b) return out.Bool(false);
    is_sure &= a == b && !a.is_unknown();
  }
  is_sure ? out.Bool(true) : out.Unknown();
}

void IsDynamic(const Subject& s, Reading& out) {
  const Type& declared = s.model.type(s.value);
  if (!declared.has_rank) return s.TypeOf(s.value).has_rank ? out.Bool(true) : out.Unknown();
  out.Bool(!std::ranges::all_of(s.model[declared.dims], &Dim::is_number));
}

// A question can state that an operand is constant, but not that it is not.
void IsConstant(const Subject& s, Reading& out) {
  const bool is_constant = s.model[s.value].constant != kNoConstant;
  s.is_bare && !is_constant ? out.Unknown() : out.Bool(is_constant);
}

bool IsFolded(const Subject& s) {
  const size_t bit = std::ranges::find(s.profile.fold_names, s.name) - s.profile.fold_names.begin();
  return !s.folds.empty() && (s.folds[Index(s.value)] >> bit & 1);
}

void FoldsToConstant(const Subject& s, Reading& out) { IsFolded(s) ? out.Bool(true) : IsConstant(s, out); }

void IsSparse(const Subject& s, Reading& out) {
  const ConstantId constant = s.model[s.value].constant;
  out.Bool(constant != kNoConstant && s.model[constant].sparsity != kNoSparsity);
}

void Values(const Subject& s, Reading& out) {
  const ConstantId constant = s.model[s.value].constant;
  const auto numbers = constant == kNoConstant ? std::nullopt : ReadNumbers(s.model, constant);
  if (!numbers) return out.Unknown();
  out.is_list = true;
  const bool is_float = s.TypeOf(s.value).element == ElementType::kFloat32;
  for (const double number : *numbers) is_float ? out.Float(number) : out.Number(number);
}

// For a runtime that reads past the end of a short constant.
void Int32sAfter(const Subject& s, Reading& out) {
  if (s.model[s.value].constant == kNoConstant) return out.Unknown();
  std::array<int32_t, 2> numbers{};
  Constant longer = s.model[s.model[s.value].constant];
  const uint64_t end = longer.bytes.size;
  longer.bytes.size += sizeof numbers;
  const std::span bytes(reinterpret_cast<char*>(numbers.data()), sizeof numbers);
  if (longer.file == kInModel || !ReadStoredBytes(s.model, longer, end, bytes).ok()) return out.Unknown();
  out.is_list = true;
  for (const int32_t number : numbers) out.Number(number);
}

void Axes(const Subject& s, Reading& out) {
  std::optional<std::vector<int64_t>> axes = s.Integers(s.value);
  const Type& tensor = s.TypeOf(s.other);
  if (!axes || !tensor.has_rank) return out.Unknown();
  for (int64_t& axis : *axes) axis += axis < 0 ? tensor.dims.count : 0;
  std::ranges::sort(*axes);
  axes->erase(std::unique(axes->begin(), axes->end()), axes->end());
  out.is_list = true;
  for (const int64_t axis : *axes) out.Number(axis);
}

void RepeatsAxis(const Subject& s, Reading& out) {
  Reading axes;
  Axes(s, axes);
  axes.is_list ? out.Bool(axes.items.size() != ElementCount(s.model, s.TypeIdOf(s.value))) : out.Unknown();
}

// Where a constant's bytes start. It does not apply to one that the model's own file does not hold.
void FileOffset(const Subject& s, Reading& out) {
  const ConstantId id = s.model[s.value].constant;
  if (id != kNoConstant && s.model[id].file == kMainFile) out.Number(s.model[id].bytes.offset);
}

void InSideFile(const Subject& s, Reading& out) {
  const ConstantId id = s.model[s.value].constant;
  out.Bool(id != kNoConstant && s.model[id].file != kMainFile && s.model[id].file != kInModel);
}

using enum Takes;
using enum Gives;
constexpr Reads kTypes = Reads::kTypes;

constexpr Fact kFacts[] = {
    {"present", kSlot, kBool, kTypes, [](const Subject& s, Reading& out) { out.Bool(s.value != kNoValue); }},
    {"type", kOperand, kElementType, kTypes,
     [](const Subject& s, Reading& out) { TextOrUnknown(Info(s.TypeOf(s.value).element).name, out); }},
    {"native_type", kOperand, kNativeType, kTypes,
     [](const Subject& s, Reading& out) { TextOrUnknown(NativeType(s, s.value), out); }},
    {"kind", kOperand, kText, kTypes, ValueKind, Names::kNothing, kKinds},
    {"bits", kOperand, kNumber, kTypes, Bits},
    {"rank", kOperand, kNumber, kTypes, Rank},
    {"shape", kOperand, kNumber, kTypes, Shape},
    {"element_count", kOperand, kNumber, kTypes,
     [](const Subject& s, Reading& out) { out.NumberOrUnknown(ElementCount(s.model, s.TypeIdOf(s.value))); }},
    {"leading_elements", kOperand, kNumber, kTypes, LeadingElements},
    {"byte_size", kOperand, kNumber, kTypes,
     [](const Subject& s, Reading& out) { out.NumberOrUnknown(DenseBytes(s.model, s.TypeIdOf(s.value))); }},
    {"has_shape_of", kTwoOperands, kBool, kTypes, HasShapeOf},
    {"is_dynamic", kOperand, kBool, kTypes, IsDynamic},
    {"is_constant", kOperand, kBool, kTypes, IsConstant},
    {"folds_to_constant", kOperand, kBool, kTypes, FoldsToConstant, Names::kFold},
    {"is_folded", kOperand, kBool, kTypes, [](const Subject& s, Reading& out) { out.Bool(IsFolded(s)); }, Names::kFold},
    {"is_sparse", kOperand, kBool, Reads::kStorage, IsSparse},
    {"is_variable", kOperand, kBool, Reads::kStorage,
     [](const Subject& s, Reading& out) { out.Bool(s.model[s.value].is_variable); }},
    {"file_offset", kOperand, kNumber, Reads::kAnything, FileOffset},
    {"in_side_file", kOperand, kBool, Reads::kAnything, InSideFile},
    {"values", kOperand, kNumber, Reads::kAnything, Values},
    {"int32s_after", kOperand, kNumber, Reads::kAnything, Int32sAfter},
    {"axes", kTwoOperands, kNumber, Reads::kAnything, Axes},
    {"repeats_axis", kTwoOperands, kBool, Reads::kAnything, RepeatsAxis},
};

}  // namespace

std::span<const Fact> OperandFacts() { return kFacts; }

string_view NativeType(const Subject& s, ValueId value) {
  const QuantizationId quantization = s.model[value].quantization;
  const bool is_quantized = quantization != kNoQuantization;
  if (s.is_bare && is_quantized) return s.model[s.model[quantization].description];  // As BareNodes keeps it.
  const ElementType element = s.TypeOf(value).element;
  if (element == ElementType::kUnknown) return "";
  for (const NativeTypeRow& row : s.profile.native_types) {
    if (row.element != element) continue;
    if (!row.format.empty() && !s.model.dialect().IsOrExtends(Dialect::Get(row.format))) continue;
    // A question cannot say whether an operand is quantized, so there the first row stands.
    if (!row.quantized || s.is_bare || row.quantized == is_quantized) return row.name;
  }
  return Info(element).name;
}

}  // namespace oplens
