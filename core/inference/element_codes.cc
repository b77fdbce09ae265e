#include "core/inference/element_codes.h"

#include <nlohmann/json.hpp>

namespace oplens {

ElementCodes::ElementCodes(const Dialect& dialect) {
  for (const nlohmann::json& row : *dialect.Setting("element_types")) {
    rows_.emplace_back(row[0].get_ref<const std::string&>(),
                       ParseElementType(row[1].get_ref<const std::string&>()).value_or(ElementType::kUnknown));
  }
}

ElementType ElementCodes::operator[](string_view spelling) const {
  for (const auto& [name, element] : rows_) {
    if (name == spelling) return element;
  }
  return ElementType::kUnknown;
}

}  // namespace oplens
