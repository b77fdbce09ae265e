// TensorFlow's variables and arrays. While a graph is walked, a handle's type has that of its contents as its member.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

TypeId StatedType(NodeContext& call, string_view parameter) {
  const Attribute* attribute = call.FindAttribute(call.NameOf(parameter));
  const bool is_type = attribute && attribute->kind == AttributeKind::kType && !attribute->is_list;
  return is_type ? TypeId(attribute->word) : kUnknownType;
}

// The handle is a scalar, or a vector of `size` elements.
void Handle(NodeContext& call) {
  TypeAlgebra& types = call.types();
  const TypeId held = types.Tensor(types.Element(StatedType(call, "dtype")), types.Shape(StatedType(call, "shape")));
  const TypeId handle = types.Tensor(ElementType::kResource, call.Has("size") ? Terms{call.Scalar("size")} : Terms());
  call.GiveWhole(0, {types.WithMember(handle, held)});
}

constexpr NamedRule kHandleRules[] = {{"handle", Handle}};

}  // namespace

std::span<const NamedRule> HandleRules() { return kHandleRules; }

}  // namespace oplens::inference
