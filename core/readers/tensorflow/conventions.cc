#include "core/readers/tensorflow/conventions.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>

#include "core/base/json_fields.h"
#include "core/catalog/catalog.h"

namespace oplens::tensorflow {
namespace {

using nlohmann::json;

const json& Setting(const char* key) { return *Dialect::Get("tensorflow").Setting(key); }

}  // namespace

std::span<const DataType> DataTypes() {
  static const auto* const types = [] {
    auto* list = new std::vector<DataType>;
    for (const json& type : Setting("data_types")) {
      const auto element = ParseElementType(type.at("type").get_ref<const std::string&>());
      list->push_back({type.at("name"), type.at("code"), element.value_or(ElementType::kUnknown)});
    }
    return list;
  }();
  return *types;
}

ElementType ElementOf(int64_t code) {
  const std::span<const DataType> types = DataTypes();
  const auto type = std::ranges::find(types, code, &DataType::code);
  return type == types.end() ? ElementType::kUnknown : type->element;
}

bool IsFrameworkFile(string_view path) {
  const std::string slashed = absl::StrReplaceAll(path, {{"\\", "/"}});
  return std::ranges::any_of(Setting("framework_folders"), [&](const json& folder) {
    return absl::StrContains(slashed, folder.get_ref<const std::string&>());
  });
}

OpConventions ConventionsOf(const OpSchema& schema) {
  const json* section = schema.Section("encoding");
  if (!section) return {};
  ExpectKeys(*section, {"value", "shape", "calls", "scalar_since", "variable"});
  return {.value = section->value("value", ""),
          .shape = section->value("shape", ""),
          .calls = section->value("calls", ""),
          .scalar_since = section->value("scalar_since", 0),
          .is_variable = section->value("variable", false)};
}

}  // namespace oplens::tensorflow
