// Ops on sequences, optionals and maps.

#include <numeric>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void GiveSequence(NodeContext& call, TypeId member) {
  call.GiveWhole(0, {call.types().Container(TypeKind::kSequence, member)});
}

// Its members are the operands that are tensors, and the members of those that are sequences.
void Sequence(NodeContext& call) {
  TypeAlgebra& types = call.types();
  std::optional<TypeId> member;
  for (size_t i = 0; i < call.operand_count(); ++i) {
    const TypeId operand = call.OperandType(i);
    const TypeId added = types.Kind(operand) == TypeKind::kSequence ? types.Member(operand) : operand;
    // Members may differ in shape, but not in element type.
    member = member ? types.Both(types.Either(*member, added), types.WithoutShape(types.Both(*member, added))) : added;
  }
  GiveSequence(call, member ? *member : types.Tensor(call.ResultElement()));
}

void Optional(NodeContext& call) {
  const Attribute* stated = call.FindAttribute("type");
  const bool has_type = stated && stated->kind == AttributeKind::kType && !stated->is_list;
  const TypeId member = has_type && !call.Has("input") ? TypeId(stated->word) : call.OperandType(0);
  call.GiveWhole(0, {call.types().Container(TypeKind::kOptional, member)});
}

void Member(NodeContext& call) {
  const TypeId operand = call.OperandType(0);
  // What is not an optional is taken as one that holds it.
  const bool is_itself = call.Has("of_optional") && call.types().Kind(operand) != TypeKind::kOptional;
  call.GiveWhole(0, {is_itself ? operand : call.types().Member(operand)});
}

void MemberElement(NodeContext& call) {
  call.GiveElement(call.types().Element(call.types().Member(call.OperandType(0))));
}

// The size that all parts have along the axis, if they have one.
Term PartSize(NodeContext& call, Term whole) {
  const std::optional<Terms> stated = call.Shape(1);
  const std::optional<Terms> sizes = call.List("split");
  if (!stated || !sizes || sizes->empty()) return {};
  const Term size = sizes->front();
  if (stated->empty()) return whole / size * size == whole ? size : Term();
  return std::ranges::count(*sizes, size) == std::ssize(*sizes) ? size : Term();
}

void SplitToSequence(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? ToAxis(call.Int("axis"), shape->size()) : std::nullopt;
  const std::optional<Terms> split_shape = call.Shape(1), parts = call.List("split");
  if (axis && parts && split_shape && split_shape->size() == 1 &&
      Differ(std::accumulate(parts->begin(), parts->end(), Term(0)), (*shape)[*axis])) {
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", whose axis ", *axis, " is not the sum of the parts ",
                call.ListText(*parts));
  }
  const bool keeps_axis = call.Int("keepdims", 1) != 0;
  if (!axis || (call.Has("split") && !keeps_axis)) {  // Runtimes differ on whether `split` overrides `keepdims`.
    shape.reset();
  } else if (keeps_axis) {
    (*shape)[*axis] = call.Has("split") ? PartSize(call, (*shape)[*axis]) : 1;
  } else {
    shape->erase(shape->begin() + *axis);
  }
  GiveSequence(call, call.types().Tensor(call.types().Element(call.OperandType(0)), shape));
}

void ConcatSequence(NodeContext& call) {
  MemberElement(call);
  std::optional<Terms> shape = call.types().Shape(call.types().Member(call.OperandType(0)));
  if (!shape) return;
  const bool stacks = call.Int("new_axis") != 0;
  const std::optional<size_t> axis = CheckedAxis(call, call.Int("axis"), shape->size() + stacks);
  if (!axis) return;
  if (stacks) shape->insert(shape->begin() + *axis, Term());
  (*shape)[*axis] = Term();
  call.Give(shape);
}

constexpr NamedRule kContainerRules[] = {{"sequence", Sequence},
                                         {"optional", Optional},
                                         {"member", Member},
                                         {"member_element", MemberElement},
                                         {"split_to_sequence", SplitToSequence},
                                         {"concat_sequence", ConcatSequence}};

}  // namespace

std::span<const NamedRule> ContainerRules() { return kContainerRules; }

}  // namespace oplens::inference
