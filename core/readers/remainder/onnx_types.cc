#include "core/readers/remainder/onnx_types.h"

#include <algorithm>

#include "core/readers/onnx/fields.h"

namespace oplens::remainder {

using namespace onnx;
using enum Likeness;

Likeness StatedTypes::Agreement(ProtoReader message, TypeId id) const {
  constexpr std::pair<uint32_t, TypeKind> kKinds[] = {{type_field::kTensor, TypeKind::kTensor},
                                                      {type_field::kSparseTensor, TypeKind::kSparseTensor},
                                                      {type_field::kSequence, TypeKind::kSequence},
                                                      {type_field::kOptional, TypeKind::kOptional},
                                                      {type_field::kMap, TypeKind::kMap}};
  const Type& held = model_[id];
  for (const auto& [number, kind] : kKinds) {
    const std::optional<ProtoReader> stated = Find(message, number);
    if (!stated) continue;
    if (kind != held.kind) return kOther;
    const std::optional<ProtoReader> first = Find(stated->Message(), 1), second = Find(stated->Message(), 2);
    if (kind == TypeKind::kSequence || kind == TypeKind::kOptional) {
      return first ? Agreement(first->Message(), held.member) : kVaguer;
    }
    const ElementType element = elements_[first ? first->Int() : 0];
    const Likeness elements = element == held.element ? kEqual : kOther;
    if (!second) return std::min(elements, held.has_rank ? kVaguer : kEqual);
    const ProtoReader rest = second->Message();
    return std::min(elements, kind == TypeKind::kMap ? Agreement(rest, held.member) : ShapeAgreement(rest, held));
  }
  return id == kUnknownType ? kEqual : kVaguer;
}

Likeness StatedTypes::ShapeAgreement(ProtoReader shape, const Type& held) const {
  if (!held.has_rank) return kOther;
  std::span<const Dim> dims = model_[held.dims];
  Likeness likeness = kEqual;
  while (shape.Next()) {
    if (shape.field() != shape_field::kDim) continue;
    if (dims.empty()) return kOther;
    const Dim dim = std::exchange(dims, dims.subspan(1)).front();
    if (const std::optional<ProtoReader> number = Find(shape.Message(), dim_field::kNumber)) {
      if (number->Int() >= 0 && Dim::Number(number->Int()) != dim) return kOther;
      if (number->Int() < 0) likeness = kVaguer;
    } else if (dim.is_number() ||
               TextIn(shape.Message(), dim_field::kName) != (dim.is_named() ? model_[dim.name()] : "")) {
      likeness = kVaguer;
    }
  }
  return dims.empty() ? likeness : kOther;
}

std::string StatedTypes::Text(const ProtoReader& message) const {
  const std::optional<ProtoReader> tensor = Find(message, type_field::kTensor);
  const std::optional<ProtoReader> code = tensor ? Find(tensor->Message(), type_part_field::kElement) : std::nullopt;
  std::string text(code ? Info(elements_[code->Int()]).name : "");
  const std::optional<ProtoReader> shape =
      text.empty() ? std::nullopt : Find(tensor->Message(), type_part_field::kShape);
  if (!shape) return text;
  text += '[';
  for (ProtoReader dim = shape->Message(); dim.Next();) {
    if (dim.field() != shape_field::kDim) continue;
    const std::optional<ProtoReader> number = Find(dim.Message(), dim_field::kNumber);
    const string_view name = TextIn(dim.Message(), dim_field::kName);
    absl::StrAppend(&text, text.back() == '[' ? "" : ",",
                    number         ? absl::StrCat(number->Int())
                    : name.empty() ? "?"
                                   : std::string(name));
  }
  return text + ']';
}

}  // namespace oplens::remainder
