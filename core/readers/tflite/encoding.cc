#include "core/readers/tflite/encoding.h"

#include <absl/strings/strip.h>

#include <stdexcept>

#include "core/base/json_fields.h"

namespace oplens::tflite {
namespace {

using nlohmann::json;

constexpr StoredType kStoredTypes[] = {
    {"bool", AttributeKind::kBool, 1, false},     {"int8", AttributeKind::kInt, 1, true},
    {"uint8", AttributeKind::kInt, 1, false},     {"int16", AttributeKind::kInt, 2, true},
    {"uint16", AttributeKind::kInt, 2, false},    {"int32", AttributeKind::kInt, 4, true},
    {"uint32", AttributeKind::kInt, 4, false},    {"int64", AttributeKind::kInt, 8, true},
    {"uint64", AttributeKind::kUint, 8, false},   {"float32", AttributeKind::kFloat, 4, true},
    {"float64", AttributeKind::kDouble, 8, true}, {"string", AttributeKind::kString, 4, false}};

// The catalog outlives every model, so its text is not copied.
string_view TextOf(const json& text) { return text.get_ref<const std::string&>(); }

template <typename Items>
size_t IndexByName(const Items& items, string_view name) {
  const auto item = std::ranges::find_if(items, [&](const auto& candidate) { return candidate.name == name; });
  if (item == std::end(items)) throw std::logic_error(absl::StrCat("the catalog names an unknown \"", name, "\""));
  return item - std::begin(items);
}

OptionField ParseField(const json& entry, const json& enums) {
  ExpectKeys(entry, {"name", "id", "type", "enum"});
  string_view type = TextOf(entry.at("type"));
  const bool is_list = absl::ConsumeSuffix(&type, "[]");
  OptionField field{TextOf(entry.at("name")), entry.value("id", FieldId{0}),
                    kStoredTypes[IndexByName(kStoredTypes, type)], is_list};
  if (entry.contains("enum")) {
    for (const auto& [name, number] : enums.at(entry["enum"].get<std::string>()).get_ref<const json::object_t&>()) {
      field.members.push_back({name, number.get<int64_t>()});
    }
  }
  return field;
}

std::vector<DerivedAttribute> ParseDerived(const json& section, const char* key, std::span<const OptionField> fields) {
  std::vector<DerivedAttribute> derived;
  if (!section.contains(key)) return derived;
  for (const auto& [name, field] : section[key].get_ref<const json::object_t&>()) {
    derived.push_back({name, IndexByName(fields, TextOf(field))});
  }
  std::ranges::sort(derived, {}, &DerivedAttribute::field);
  return derived;
}

}  // namespace

OptionsEncoding OptionsEncoding::Of(const Dialect& dialect, const OpSchema& op) {
  const json* section = op.Section("encoding");
  if (!section) return {};
  ExpectKeys(*section, {"table", "union", "member", "fields", "graphs", "flexbuffers", "struct"});
  OptionsEncoding encoding{section->value("union", 0), section->value("member", 0), section->contains("struct")};
  const json& enums = *dialect.Setting(encoding.is_struct ? "struct_enums" : "enums");
  for (const json& field : ArrayAt(*section, encoding.is_struct ? "struct" : "fields")) {
    encoding.fields.push_back(ParseField(field, enums));
  }
  encoding.graphs = ParseDerived(*section, "graphs", encoding.fields);
  encoding.flexbuffers = ParseDerived(*section, "flexbuffers", encoding.fields);
  return encoding;
}

string_view DialectEncoding::TableName(int union_number, uint8_t member) const {
  if (table_names.empty()) {
    for (const OpSchema* op : dialect->AllOps()) {
      const json* section = op->Section("encoding");
      if (!section || !section->contains("table")) continue;
      table_names[{section->value("union", 0), section->value("member", 0)}] = TextOf(section->at("table"));
    }
  }
  const auto found = table_names.find({union_number, member});
  return found == table_names.end() ? string_view() : found->second;
}

DialectEncoding DialectEncoding::Of(const Dialect& dialect) {
  DialectEncoding encoding{.dialect = &dialect};
  for (const auto& [name, number] : dialect.Setting("element_types")->get_ref<const json::object_t&>()) {
    encoding.element_types[number.get<uint8_t>()] = ParseElementType(name).value_or(ElementType::kUnknown);
  }
  for (size_t i = 0; i < encoding.empty_tables.size(); ++i) {
    for (const json& member : dialect.Setting("empty_tables")->at(i))
      encoding.empty_tables[i].set(member.get<size_t>());
  }
  return encoding;
}

}  // namespace oplens::tflite
