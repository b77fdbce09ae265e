#include "core/cost/mac_rule.h"

#include "core/base/json_fields.h"

namespace oplens {
namespace {

bool Multiplies(const OpSchema& schema) {
  return std::ranges::any_of(std::array{"convolution", "matmul", "recurrent", "attention"},
                             [&](const char* name) { return schema.HasClass(name); });
}

Amount SizeOf(const Model& model, const Type& type, std::optional<int> only, std::optional<int> except) {
  const std::span<const Dim> dims = model[type.dims];
  const int rank = static_cast<int>(dims.size());
  int axis = only.value_or(except.value_or(0));
  if (axis < 0) axis += rank;
  if (!type.has_rank || ((only || except) && (axis < 0 || axis >= rank))) return Amount::Unknown();
  Amount size = 1;
  for (int i = 0; i < rank; ++i) {
    if (only ? i == axis : !except || i != axis)
      size *= dims[i].is_number() ? Amount(dims[i].number()) : Amount::Unknown();
  }
  return size;
}

}  // namespace

MacRule::MacRule(const OpSchema* schema) {
  const nlohmann::json* section = schema ? schema->Section("cost") : nullptr;
  if (!section) {
    // An op that the catalog does not describe might multiply as well.
    if (!schema || !schema->entry || !schema->has_signature || Multiplies(*schema)) fixed_ = Amount::Unknown();
    return;
  }
  ExpectKeys(*section, {"macs", "unknown", "call", "outside_parameters"});
  if (section->value("unknown", false)) fixed_ = Amount::Unknown();
  is_call_ = section->value("call", false);
  has_outside_parameters_ = section->value("outside_parameters", false);
  for (const nlohmann::json& entry : ArrayAt(*section, "macs")) {
    ExpectKeys(entry, {"of", "only", "except", "transposed_if"});
    Factor& factor = factors_.emplace_back(Factor{.transposed_if = entry.value("transposed_if", "")});
    if (entry.contains("only")) factor.only = entry["only"].get<int>();
    if (entry.contains("except")) factor.except = entry["except"].get<int>();
    for (const nlohmann::json& name : entry.at("of")) {
      const auto position_in = [&](const std::vector<OperandSchema>& operands) {
        return static_cast<uint32_t>(std::ranges::find(operands, name.get<std::string>(), &OperandSchema::name) -
                                     operands.begin());
      };
      const bool is_output = position_in(schema->inputs) == schema->inputs.size();
      if (is_output && position_in(schema->outputs) == schema->outputs.size()) {
        ThrowMalformed(schema->name, " has no operand ", name.dump());
      }
      factor.of.push_back({is_output, position_in(is_output ? schema->outputs : schema->inputs)});
    }
  }
}

Amount MacRule::Product(const Model& model, NodeId node) const {
  Amount product = 1;
  for (const Factor& factor : factors_) {
    std::optional<int> only = factor.only;
    if (const Attribute* flag =
            factor.transposed_if.empty() ? nullptr : model.FindAttribute(node, factor.transposed_if)) {
      if (flag->kind == AttributeKind::kReference) return Amount::Unknown();
      if (flag->word != 0 && only) --*only;
    }
    std::optional<Amount> sum;
    for (const Operand& operand : factor.of) {
      const std::span<const ValueId> values = operand.is_output ? model.outputs(node) : model.inputs(node);
      if (operand.position >= values.size() || values[operand.position] == kNoValue) continue;
      sum = sum.value_or(Amount()) += SizeOf(model, model.type(values[operand.position]), only, factor.except);
    }
    product *= sum.value_or(Amount::Unknown());
  }
  return product;
}

bool HasOutsideParameters(const Model& model) {
  return std::ranges::any_of(model.ops(), [&](OpId op) { return MacRule(model[op].schema).has_outside_parameters(); });
}

}  // namespace oplens
