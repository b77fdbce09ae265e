#include "core/cost/cost_rule.h"

#include "core/base/json_fields.h"

namespace oplens {
namespace {

using nlohmann::json;

// Whether the op has a shared class, and every one that it has is in the catalog's list of this name.
bool IsWhollyIn(const OpSchema& schema, const char* list) {
  static const auto* const lists = new json(json::parse(CatalogFile("cost_classes.json")));
  const json::array_t& listed = ArrayAt(*lists, list);
  bool has_class = false;
  for (const std::string& name : SharedClasses()) {
    if (!schema.HasClass(name)) continue;
    if (std::ranges::count(listed, json(name)) == 0) return false;
    has_class = true;
  }
  return has_class;
}

void ParseParameters(const OpSchema& schema, const json& section, CostRule& rule) {
  const json* parameters = Member(section, "parameters");
  if (!parameters) return;
  if (parameters->is_string()) {
    rule.is_variable = ChoiceAt(section, "parameters", {"hidden", "variable"}) == 1;
    rule.hides_parameters = !rule.is_variable;
    return;
  }
  for (const auto& item : parameters->items()) {
    const auto operand = std::ranges::find(schema.inputs, item.key(), &OperandSchema::name);
    if (operand == schema.inputs.end()) ThrowMalformed(schema.name, " has no input \"", item.key(), "\"");
    rule.packed.push_back({static_cast<uint32_t>(operand - schema.inputs.begin()), NodeFormula(schema, item.value())});
  }
}

}  // namespace

CostRule::CostRule(const OpSchema* schema) {
  if (!schema || !schema->entry) {
    hides_parameters = true;
    return;
  }
  is_free = IsWhollyIn(*schema, "free");
  passes_weights = IsWhollyIn(*schema, "pass_weights");
  const json* section = schema->Section("cost");
  if (!section) return;
  ExpectKeys(*section, {"macs", "runs", "parameters", "nesting", "back_edge"});
  if (const json* count = Member(*section, "macs")) {
    is_free = *count == "0";
    is_einsum = *count == "einsum";
    if (!is_free && !is_einsum) macs.emplace(*schema, *count);
  }
  needs_graphs = section->contains("runs");
  is_free |= needs_graphs;
  runs = Runs(ChoiceAt(*section, "runs", {"any", "once", "one"}));
  ParseParameters(*schema, *section, *this);
  nesting = section->value("nesting", 0);
  is_back_edge = section->value("back_edge", false);
}

CostRules::CostRules(const Model& model) : model_(model) {
  rules_.reserve(model.op_count());
  for (const OpId op : model.ops()) {
    CostRule& rule = rules_.emplace_back(model[op].body == kNoGraph ? model[op].schema : nullptr);
    if (model[op].body == kNoGraph) continue;
    rule.is_free = true;
    rule.hides_parameters = false;
    rule.runs = Runs::kOnce;
  }
}

}  // namespace oplens
