#include "core/catalog/op_schema.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/base/json_fields.h"

namespace oplens {
namespace {

using nlohmann::json;

template <typename Value>
Value Choose(string_view name, std::initializer_list<std::pair<string_view, Value>> choices) {
  for (const auto& [key, value] : choices) {
    if (key == name) return value;
  }
  ThrowMalformed("unknown value \"", name, "\"");
}

OperandSchema ParseOperand(const json& entry) {
  ExpectKeys(entry, {"name", "arity", "type", "count", "heterogeneous", "numbered"});
  return {
      .name = entry.at("name"),
      .arity = Choose<Arity>(entry.value("arity", "one"),
                             {{"one", Arity::kOne}, {"optional", Arity::kOptional}, {"variadic", Arity::kVariadic}}),
      .type = entry.value("type", ""),
      .count = entry.value("count", ""),
      .heterogeneous = entry.value("heterogeneous", false),
      .numbered = entry.value("numbered", false)};
}

std::vector<OperandSchema> ParseOperands(const json& entry, const char* side) {
  std::vector<OperandSchema> operands;
  for (const json& item : ArrayAt(entry, side)) operands.push_back(ParseOperand(item));
  return operands;
}

OperandVariant ParseVariant(const json& entry) {
  ExpectKeys(entry, {"attribute", "is", "inputs", "outputs"});
  return {entry.at("attribute"), entry.at("is"), ParseOperands(entry, "inputs"), ParseOperands(entry, "outputs")};
}

AttributeSchema::Item ParseItem(const json& item, AttributeKind kind) {
  switch (kind) {
    case AttributeKind::kBool:
      return int64_t{item.get<bool>()};
    case AttributeKind::kInt:
    case AttributeKind::kUint:
      return item.get<int64_t>();
    case AttributeKind::kFloat:
    case AttributeKind::kDouble:
      // JSON has no infinity, so the catalog spells it as text.
      if (double number = 0; item.is_string() && absl::SimpleAtod(item.get<std::string>(), &number)) return number;
      return item.get<double>();
    default:
      return item.get<std::string>();
  }
}

AttributeSchema ParseAttribute(const json& entry) {
  using enum AttributeKind;
  ExpectKeys(entry, {"name", "alias", "type", "required", "default"});
  AttributeSchema attribute{
      .name = entry.at("name"), .alias = entry.value("alias", ""), .required = entry.value("required", false)};
  string_view type = entry.at("type").get_ref<const std::string&>();
  attribute.is_list = absl::ConsumeSuffix(&type, "[]");
  attribute.kind = Choose<AttributeKind>(type, {{"bool", kBool},
                                                {"int", kInt},
                                                {"uint", kUint},
                                                {"float", kFloat},
                                                {"double", kDouble},
                                                {"string", kString},
                                                {"enum", kString},
                                                {"type", kType},
                                                {"shape", kType},
                                                {"tensor", kTensor},
                                                {"graph", kGraph},
                                                {"json", kJson}});
  if (const auto value = entry.find("default"); value != entry.end()) {
    if (value->is_array() != attribute.is_list)
      ThrowMalformed("the default of ", attribute.name, " is not of its type");
    auto& items = attribute.default_items.emplace();
    for (const json& item : *value) items.push_back(ParseItem(item, attribute.kind));
  }
  return attribute;
}

Label ParseLabel(const json& entry) {
  if (entry.is_string()) return {entry, {entry.get<std::string>()}};
  ExpectKeys(entry, {"label", "fields"});
  return {entry.at("label"), entry.at("fields")};
}

ClassCondition ParseClassCondition(const json& entry) {
  ExpectKeys(entry, {"class", "attribute", "is_not", "length"});
  ClassCondition condition{entry.at("class"), entry.at("attribute")};
  if (entry.contains("is_not")) condition.is_not = entry["is_not"].get<std::string>();
  if (entry.contains("length")) condition.length = entry["length"].get<uint32_t>();
  return condition;
}

}  // namespace

OpSchema OpSchema::Parse(json entry) {
  ExpectKeys(entry, {"op", "domain", "code", "since", "deprecated", "classes", "class_conditions", "inputs", "outputs",
                     "variants", "attributes", "types", "labels",
                     // Sections:
                     "encoding", "shape", "function", "cost", "roles", "same_as", "result_node", "open_attributes"});
  OpSchema schema{.domain = entry.value("domain", ""),
                  .name = entry.at("op"),
                  .since = entry.value("since", 0),
                  .deprecated = entry.value("deprecated", false),
                  .has_signature = entry.contains("inputs") || entry.contains("outputs")};
  if (entry.contains("code")) schema.code = entry["code"].get<int>();
  schema.inputs = ParseOperands(entry, "inputs");
  schema.outputs = ParseOperands(entry, "outputs");
  for (const json& item : ArrayAt(entry, "variants")) schema.variants.push_back(ParseVariant(item));
  for (const json& item : ArrayAt(entry, "attributes")) schema.attributes.push_back(ParseAttribute(item));
  for (const json& item : ArrayAt(entry, "labels")) schema.labels.push_back(ParseLabel(item));
  for (const json& item : ArrayAt(entry, "classes")) schema.classes.push_back(item);
  for (const json& item : ArrayAt(entry, "class_conditions")) {
    schema.class_conditions.push_back(ParseClassCondition(item));
  }
  if (const auto types = entry.find("types"); types != entry.end()) {
    for (const auto& [name, allowed] : types->items()) schema.type_variables.push_back({name, allowed});
  }
  schema.entry = std::make_shared<const json>(std::move(entry));
  return schema;
}

const AttributeSchema* OpSchema::FindAttribute(string_view name_or_alias) const {
  for (const AttributeSchema& attribute : attributes) {
    if (attribute.name == name_or_alias || (!attribute.alias.empty() && attribute.alias == name_or_alias)) {
      return &attribute;
    }
  }
  return nullptr;
}

bool OpSchema::HasClass(string_view class_name) const {
  return std::ranges::find(classes, class_name) != classes.end();
}

const json* OpSchema::Section(const char* key) const {
  if (!entry) return nullptr;
  const auto section = entry->find(key);
  return section == entry->end() ? nullptr : &*section;
}

}  // namespace oplens
