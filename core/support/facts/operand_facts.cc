// Facts of an operand's type and shape.
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

constexpr string_view kKinds[] = {"tensor", "sparse", "sequence", "optional", "map"};  // In the order of TypeKind.

void ValueKind(const Query& q, Reading& out) {
  q.node.HasType(q.of) ? out.Text(kKinds[Index(q.node.TypeOf(q.of).kind)]) : out.Unknown();
}

void InnermostElement(const Query& q, Reading& out) {
  const Type* type = &q.node.TypeOf(q.of);
  while (type->member != kUnknownType) type = &q.node[type->member];
  if (type->element != ElementType::kUnknown) out.Text(Info(type->element).name);
}

void Bits(const Query& q, Reading& out) {
  const int bits = Info(q.node.TypeOf(q.of).element).bits;
  bits == 0 ? out.Unknown() : out.Number(bits);
}

void Rank(const Query& q, Reading& out) {
  const Type& type = q.node.TypeOf(q.of);
  const Literal* open = q.measure.Setting(Key::kOpen);
  type.has_rank ? out.Number(type.dims.count) : out.items.push_back(open ? ToDatum(open->items[0]) : Datum());
}

void Shape(const Query& q, Reading& out) {
  const Type& type = q.node.TypeOf(q.of);
  if (!type.has_rank) return out.Unknown();
  out.is_list = true;
  const Literal* open = q.measure.Setting(Key::kOpen);
  for (const Dim dim : q.node[type.dims]) {
    dim.is_number() ? out.Number(dim.number()) : out.items.push_back(open ? ToDatum(open->items[0]) : Datum());
  }
  const Literal* batch = q.measure.Setting(Key::kBatch);
  const std::span<const Dim> declared = q.node[q.node.DeclaredTypeOf(q.of).dims];
  if (batch && !out.items.empty() && !declared.empty() && !declared[0].is_number())
    out.items[0] = ToDatum(batch->items[0]);
}

void LeadingElements(const Query& q, Reading& out) {
  const Type& type = q.node.TypeOf(q.of);
  if (!type.has_rank) return out.Unknown();
  double product = 1;
  for (const Dim dim : q.node[type.dims].first(std::max(type.dims.count, 1U) - 1)) {
    if (!dim.is_number()) return out.Unknown();
    product *= dim.number();
  }
  out.Number(product);
}

void HasShapeOf(const Query& q, Reading& out) {
  const Type& own = q.node.TypeOf(q.of);
  const Type& other = q.node.TypeOf(q.with);
  if (!own.has_rank || !other.has_rank) return out.Unknown();
  if (own.dims.count != other.dims.count) return out.Bool(false);
  bool is_sure = true;
  for (uint32_t axis = 0; axis < own.dims.count; ++axis) {
    const Dim a = q.node[own.dims][axis];
    const Dim b = q.node[other.dims][axis];
    if (a.is_number() && b.is_number() && a != b) return out.Bool(false);
    is_sure &= a == b && !a.is_unknown();
  }
  is_sure ? out.Bool(true) : out.Unknown();
}

void IsDynamic(const Query& q, Reading& out) {
  const Type& declared = q.node.DeclaredTypeOf(q.of);
  if (!declared.has_rank) return q.node.TypeOf(q.of).has_rank ? out.Bool(true) : out.Unknown();
  out.Bool(!std::ranges::all_of(q.node[declared.dims], &Dim::is_number));
}

void DynamicAxes(const Query& q, Reading& out) {
  const Type& declared = q.node.DeclaredTypeOf(q.of);
  if (!declared.has_rank) return out.Unknown();
  out.is_list = true;
  for (uint32_t axis = 0; axis < declared.dims.count; ++axis) {
    if (!q.node[declared.dims][axis].is_number()) out.Number(axis);
  }
}

constexpr FactDetails kKindDetails{.choices = kKinds};

using enum Takes;
using enum Gives;
constexpr Fact kOperandTable[] = {
    {"present", kSlot, kBool, [](const Query& q, Reading& out) { out.Bool(q.of != kNoValue); },
     "{of} is given|{of} is missing"},
    {"type", kOperand, kElementType,
     [](const Query& q, Reading& out) { out.TextOrUnknown(Info(q.node.TypeOf(q.of).element).name); },
     "the type of {of}|{of} is {value}"},
    {"element_type", kOperand, kElementType, InnermostElement, "the element type of {of}|{of} holds {value}"},
    {"native_type", kOperand, kNativeType,
     [](const Query& q, Reading& out) { out.TextOrUnknown(q.node.NativeTypeOf(q.of)); },
     "the type of {of}|{of} is {value}"},
    {"bits", kOperand, kNumber, Bits, "the bit width of {of}|{of} has {value}-bit elements"},
    {"kind", kOperand, kText, ValueKind, "the kind of {of}", kNoName, kKindDetails},
    {"rank", kOperand, kNumber, Rank, "the rank of {of}|{of} has {value} dimension{s}"},
    {"shape", kOperand, kNumbers, Shape, "the size{s} of {of}"},
    {"inferred_shape", kOperand, kNumbers, [](const Query& q, Reading& out) { out = q.node.InferredShape(q.of); },
     "the size{s} that the inputs give {of}|the inputs make {of} {value}"},
    {"element_count", kOperand, kNumber,
     [](const Query& q, Reading& out) { out.NumberOrUnknown(q.node.ElementCount(q.of)); },
     "the number of elements of {of}|{of} has {value} element{s}"},
    {"leading_elements", kOperand, kNumber, LeadingElements, "the product of all sizes of {of} but the last"},
    {"byte_size", kOperand, kNumber, [](const Query& q, Reading& out) { out.NumberOrUnknown(q.node.ByteSize(q.of)); },
     "the size in bytes of {of}|{of} takes {value} byte{s}"},
    {"has_shape_of", kTwoOperands, kBool, HasShapeOf, "{of} has the shape of {with}|{of} differs in shape from {with}"},
    {"is_dynamic", kOperand, kBool, IsDynamic, "{of} has a dynamic shape|{of} has a fixed shape"},
    {"dynamic_axes", kOperand, kNumbers, DynamicAxes, "the list of dynamic axes of {of}"},
};

}  // namespace

constexpr std::span<const Fact> kOperandFacts = kOperandTable;

}  // namespace oplens
