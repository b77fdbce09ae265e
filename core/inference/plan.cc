#include "core/inference/plan.h"

#include "core/base/json_fields.h"
#include "core/inference/rules/rules.h"

namespace oplens::inference {
namespace {

using nlohmann::json;

string_view Text(const json& item) { return item.get_ref<const std::string&>(); }

ShapeStep::Setting ParseSetting(const json& item) {
  if (item.is_boolean()) return item.get<bool>();
  if (item.is_string()) return Text(item);
  return item.get<int64_t>();
}

std::vector<string_view> Texts(const json& step, const char* key) {
  std::vector<string_view> texts;
  for (const json& item : ArrayAt(step, key)) texts.push_back(Text(item));
  return texts;
}

template <typename Value>
ShapeStep::ByName<Value> Members(const json& step, const char* key, Value (*parse)(const json&)) {
  ShapeStep::ByName<Value> members;
  if (!step.contains(key)) return members;
  for (const auto& [name, value] : step[key].get_ref<const json::object_t&>()) members.emplace_back(name, parse(value));
  return members;
}

ShapeStep ParseStep(const json& step) {
  return {.rule = step.contains("rule") ? FindRule(Text(step["rule"])) : nullptr,
          .fold = step.contains("fold") ? FindFold(Text(step["fold"])) : nullptr,
          .operands = Texts(step, "of"),
          .reads_handle = step.value("held", false),
          .results = Texts(step, "for"),
          .conditions = Members(step, "when", ParseSetting),
          .parameters = Members(step, "with", ParseSetting),
          .element_sources = Texts(step, "element"),
          .type = step.contains("type") ? Text(step["type"]) : string_view(),
          .match = Members(step, "match", Text),
          .give = Members(step, "give", Text)};
}

Plan::Element ElementOf(const OpSchema& schema, const OperandSchema& output) {
  Plan::Element element;
  const auto variable = std::ranges::find(schema.type_variables, output.type, &TypeVariable::name);
  const bool is_variable = variable != schema.type_variables.end();
  if (!is_variable || variable->allowed.size() == 1) {
    element.fixed = ParseElementType(is_variable ? variable->allowed[0] : output.type).value_or(ElementType::kUnknown);
    return element;
  }
  for (uint32_t i = 0; i < schema.inputs.size() && !output.heterogeneous; ++i) {
    if (schema.inputs[i].type == output.type && !schema.inputs[i].heterogeneous) element.like_inputs.push_back(i);
  }
  return element;
}

}  // namespace

Plan::Plan(const OpSchema& schema) {
  const auto is_typed = [](const OperandSchema& output) { return !output.type.empty(); };
  const auto is_typed_by_node = [&](const OperandSchema& output) {
    return schema.FindAttribute(output.type) != nullptr;
  };
  if (std::ranges::any_of(schema.outputs, is_typed) && std::ranges::none_of(schema.outputs, is_typed_by_node)) {
    for (const OperandSchema& output : schema.outputs) elements.push_back(ElementOf(schema, output));
  }
  const json* section = schema.Section("shape");
  if (!section) return;
  for (const json& step : *section) {
    ExpectKeys(step, {"since", "before", "when", "rule", "of", "held", "for", "with", "element", "type", "fold",
                      "match", "give"});
    if (schema.since >= step.value("since", 0) && schema.since < step.value("before", INT_MAX)) {
      steps.push_back(ParseStep(step));
    }
  }
}

}  // namespace oplens::inference
