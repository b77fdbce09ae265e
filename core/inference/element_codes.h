#pragma once

#include <vector>

#include "core/catalog/catalog.h"
#include "core/catalog/element_type.h"

namespace oplens {

// How a dialect's files spell element types: its `element_types` setting, a list of [spelling, type] indexed by code.
class ElementCodes {
 public:
  explicit ElementCodes(const Dialect& dialect);

  // Both give kUnknown for what is newer than the catalog.
  ElementType operator[](int64_t code) const {
    return static_cast<uint64_t>(code) < rows_.size() ? rows_[code].second : ElementType::kUnknown;
  }
  ElementType operator[](string_view spelling) const;

 private:
  std::vector<std::pair<string_view, ElementType>> rows_;
};

// The element type of the tensor that an attribute's items make up; kUnknown if they make none.
constexpr ElementType ElementOfItems(AttributeKind kind) {
  if (kind == AttributeKind::kInt) return ElementType::kInt64;
  if (kind == AttributeKind::kFloat) return ElementType::kFloat32;
  return kind == AttributeKind::kString ? ElementType::kString : ElementType::kUnknown;
}

}  // namespace oplens
