#pragma once

#include <absl/functional/function_ref.h>

#include "core/inference/term.h"

namespace oplens::inference {

// Rules treat a tensor with more dimensions as one of unknown rank, which bounds their cost.
inline constexpr size_t kHighestRank = 32;

// The type with each dimension replaced, also inside containers.
TypeId MapDims(ModelBuilder& builder, TypeId type, absl::FunctionRef<Dim(Dim)> replace);

// Whether no value can have both types.
bool ElementsClash(const Model& model, TypeId a, TypeId b);
bool ShapesClash(const Model& model, TypeId a, TypeId b);

// Makes, compares and combines partly known types.
class TypeAlgebra {
 public:
  explicit TypeAlgebra(ModelBuilder& builder) : builder_(builder), model_(builder.model()), symbols_(builder) {}

  Symbols& symbols() { return symbols_; }
  // Holds every type, also those that the model being inferred lacks.
  const Model& holder() const { return model_; }
  const Type& operator[](TypeId type) const { return model_[type]; }
  std::span<const Dim> Dims(TypeId type) const { return model_[model_[type].dims]; }

  // Absent for an unknown rank, and for what is not a tensor.
  std::optional<Terms> Shape(TypeId type);
  // Of a tensor only.
  ElementType Element(TypeId type) const {
    return model_[type].kind == TypeKind::kTensor ? model_[type].element : ElementType::kUnknown;
  }
  TypeId Member(TypeId type) const { return model_[type].member; }
  TypeKind Kind(TypeId type) const { return model_[type].kind; }

  TypeId Tensor(ElementType element, const std::optional<Terms>& shape = std::nullopt);
  TypeId Container(TypeKind kind, TypeId member) { return builder_.InternType({.kind = kind, .member = member}, {}); }
  TypeId WithMember(TypeId type, TypeId member);
  TypeId WithoutShape(TypeId type);
  TypeId WithoutHiddenNames(TypeId type);
  // Gives each unknown dimension of a tensor a new hidden name.
  TypeId WithHiddenNames(TypeId type);

  // The sizes of `stored`, but for those that `signature` leaves open.
  TypeId WithOpenSizes(TypeId stored, TypeId signature);
  // As TypeText, with `?` for a hidden name.
  std::string Text(TypeId type);

  bool ElementsClash(TypeId a, TypeId b) const { return inference::ElementsClash(model_, a, b); }
  // Also goes by what the names of sizes mean.
  bool ShapesClash(TypeId a, TypeId b) const;
  // All that either says, of a value that has both types. Where they say as much, `a` decides.
  TypeId Both(TypeId a, TypeId b);
  // Only what they agree on, for a value that may have either.
  TypeId Either(TypeId a, TypeId b);

 private:
  ModelBuilder& builder_;
  const Model& model_;
  Symbols symbols_;
};

}  // namespace oplens::inference
