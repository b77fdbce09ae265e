#include "core/inference/type_algebra.h"

#include "core/ir/ir_text.h"

namespace oplens::inference {
namespace {

using DimList = absl::InlinedVector<Dim, 8>;

DimList CopyDims(const Model& model, const Type& type) { return {model[type.dims].begin(), model[type.dims].end()}; }

}  // namespace

TypeId MapDims(ModelBuilder& builder, TypeId id, absl::FunctionRef<Dim(Dim)> replace) {
  Type type = builder.model()[id];
  DimList dims = CopyDims(builder.model(), type);
  bool changed = false;
  for (Dim& dim : dims) {
    const Dim old = std::exchange(dim, replace(dim));
    changed |= dim != old;
  }
  if (const TypeId old = type.member; old != kUnknownType) {
    type.member = MapDims(builder, old, replace);
    changed |= type.member != old;
  }
  return changed ? builder.InternType(type, dims) : id;
}

bool ElementsClash(const Model& model, TypeId a, TypeId b) {
  if (a == b || a == kUnknownType || b == kUnknownType) return false;
  const Type& left = model[a];
  const Type& right = model[b];
  const bool both_known = left.element != ElementType::kUnknown && right.element != ElementType::kUnknown;
  return left.kind != right.kind || (both_known && left.element != right.element) ||
         ElementsClash(model, left.member, right.member);
}

bool ShapesClash(const Model& model, TypeId a, TypeId b) {
  if (a == b) return false;
  const Type& left = model[a];
  const Type& right = model[b];
  if (!left.has_rank || !right.has_rank) return ShapesClash(model, left.member, right.member);
  return !std::ranges::equal(model[left.dims], model[right.dims],
                             [](Dim x, Dim y) { return x == y || !x.is_number() || !y.is_number(); });
}

bool TypeAlgebra::ShapesClash(TypeId a, TypeId b) const {
  if (inference::ShapesClash(model_, a, b)) return true;
  return model_[a].has_rank && model_[b].has_rank &&
         !std::ranges::equal(Dims(a), Dims(b), [&](Dim x, Dim y) { return !symbols_.AreOffset(x, y); });
}

std::optional<Terms> TypeAlgebra::Shape(TypeId id) {
  const Type& type = model_[id];
  if (!type.has_rank || type.dims.count > kHighestRank) return std::nullopt;
  std::optional<Terms> shape(std::in_place);
  for (const Dim dim : model_[type.dims]) shape->push_back(symbols_.Of(dim));
  return shape;
}

TypeId TypeAlgebra::Tensor(ElementType element, const std::optional<Terms>& shape) {
  if (!shape || shape->size() > kHighestRank) return builder_.TensorType(element);
  DimList dims;
  for (const Term term : *shape) dims.push_back(term.dim());
  return builder_.TensorType(element, dims);
}

TypeId TypeAlgebra::WithMember(TypeId id, TypeId member) {
  Type type = model_[id];
  type.member = member;
  return builder_.InternType(type, CopyDims(model_, type));
}

TypeId TypeAlgebra::WithoutShape(TypeId id) {
  if (id == kUnknownType) return id;
  const Type type = model_[id];
  return builder_.InternType({.kind = type.kind, .element = type.element, .member = WithoutShape(type.member)}, {});
}

TypeId TypeAlgebra::WithoutHiddenNames(TypeId type) {
  return MapDims(builder_, type, [&](Dim dim) { return symbols_.IsHidden(dim) ? Dim() : dim; });
}

TypeId TypeAlgebra::WithHiddenNames(TypeId type) {
  // The members of a sequence may differ in size, so one name cannot stand for them all.
  if (Kind(type) != TypeKind::kTensor || model_[type].dims.count > kHighestRank) return type;
  return MapDims(builder_, type, [&](Dim dim) { return dim.is_unknown() ? symbols_.NewHidden().dim() : dim; });
}

TypeId TypeAlgebra::WithOpenSizes(TypeId stored, TypeId signature) {
  const Type type = model_[stored];
  if (type.dims.count != model_[signature].dims.count) return WithoutShape(stored);
  DimList dims = CopyDims(model_, type);
  for (size_t i = 0; i < dims.size(); ++i) {
    if (!Dims(signature)[i].is_number()) dims[i] = Dim();
  }
  return builder_.InternType(type, dims);
}

std::string TypeAlgebra::Text(TypeId type) {
  std::string text = TypeText(model_, WithoutHiddenNames(type));
  builder_.Spend(text.size());  // The file chooses how long a size's name is.
  return text;
}

TypeId TypeAlgebra::Both(TypeId a, TypeId b) {
  if (a == b || a == kUnknownType || b == kUnknownType) return a == kUnknownType ? b : a;
  Type type = model_[a];
  const Type other = model_[b];
  if (!other.has_rank && other.member == kUnknownType && type.element != ElementType::kUnknown) return a;
  DimList dims = CopyDims(model_, type.has_rank ? type : other);
  for (size_t i = 0; type.dims.count == other.dims.count && i < dims.size(); ++i) {
    dims[i] = Better(symbols_.Of(dims[i]), symbols_.Of(model_[other.dims][i])).dim();
  }
  if (type.element == ElementType::kUnknown) type.element = other.element;
  type.has_rank |= other.has_rank;
  type.member = Both(type.member, other.member);
  return builder_.InternType(type, dims);
}

TypeId TypeAlgebra::Either(TypeId a, TypeId b) {
  if (a == b) return a;
  Type type = model_[a];
  const Type other = model_[b];
  if (type.kind != other.kind) return kUnknownType;
  if (type.element != other.element) type.element = ElementType::kUnknown;
  type.has_rank &= other.has_rank && type.dims.count == other.dims.count;
  DimList dims = type.has_rank ? CopyDims(model_, type) : DimList();
  for (size_t i = 0; i < dims.size(); ++i) {
    if (dims[i] != model_[other.dims][i]) dims[i] = Dim();
  }
  type.member = Either(type.member, other.member);
  return builder_.InternType(type, dims);
}

}  // namespace oplens::inference
