#include "core/ir/operands.h"

#include <algorithm>

#include "core/ir/ir_text.h"

namespace oplens {
namespace {

std::optional<uint64_t> StatedCount(const Model& model, NodeId node, const OperandSchema& operand) {
  const Attribute* count = operand.count.empty() ? nullptr : model.FindAttribute(node, operand.count);
  if (count && count->is_list) return model.items(*count).size();
  if (count && count->kind == AttributeKind::kInt) return std::max<int64_t>(count->word, 0);
  return std::nullopt;
}

const std::vector<OperandSchema>& OperandsOf(const Model& model, NodeId node, const OpSchema& schema, Side side) {
  for (const OperandVariant& variant : schema.variants) {
    const Attribute* attribute = model.FindAttribute(node, variant.attribute);
    if (attribute && AttributeText(model, *attribute) == variant.value) {
      return side == Side::kInputs ? variant.inputs : variant.outputs;
    }
  }
  return side == Side::kInputs ? schema.inputs : schema.outputs;
}

bool Holds(const Model& model, NodeId node, const ClassCondition& condition) {
  const Attribute* attribute = model.FindAttribute(node, condition.attribute);
  if (condition.length) return attribute && attribute->is_list && model.items(*attribute).size() == *condition.length;
  return !attribute || AttributeText(model, *attribute) != condition.is_not;
}

}  // namespace

OperandGroups GroupOperands(const Model& model, NodeId node, Side side) {
  std::span<const ValueId> rest = side == Side::kInputs ? model.inputs(node) : model.outputs(node);
  OperandGroups groups;
  if (const OpSchema* schema = model.op(node).schema) {
    const std::vector<OperandSchema>& operands = OperandsOf(model, node, *schema, side);
    for (const OperandSchema& operand : operands) {
      uint64_t count = 1;
      if (operand.arity == Arity::kVariadic) {
        const size_t later = operands.size() - groups.size() - 1;
        count = StatedCount(model, node, operand).value_or(rest.size() - std::min(later, rest.size()));
      }
      count = std::min<uint64_t>(count, rest.size());
      groups.push_back({&operand, rest.first(count)});
      rest = rest.subspan(count);
    }
  }
  if (!rest.empty()) groups.push_back({nullptr, rest});
  return groups;
}

std::span<const ValueId> OperandsNamed(const Model& model, NodeId node, string_view name) {
  const OpSchema* schema = model.op(node).schema;
  if (!schema) return {};
  for (const Side side : {Side::kInputs, Side::kOutputs}) {
    const std::vector<OperandSchema>& operands = side == Side::kInputs ? schema->inputs : schema->outputs;
    bool has_fixed_place = true;
    for (size_t i = 0; i < operands.size(); ++i) {
      has_fixed_place &= operands[i].arity != Arity::kVariadic;
      if (operands[i].name != name) continue;
      if (!has_fixed_place) return GroupOperands(model, node, side).at(i).values;
      const std::span<const ValueId> all = side == Side::kInputs ? model.inputs(node) : model.outputs(node);
      return i < all.size() ? all.subspan(i, 1) : all.first(0);
    }
  }
  return {};
}

bool IsInClass(const Model& model, NodeId node, string_view class_name) {
  const OpSchema* schema = model.op(node).schema;
  return schema && schema->HasClass(class_name) &&
         std::ranges::all_of(schema->class_conditions, [&](const ClassCondition& condition) {
           return condition.class_name != class_name || Holds(model, node, condition);
         });
}

std::vector<string_view> ClassesOf(const Model& model, NodeId node) {
  std::vector<string_view> classes;
  if (const OpSchema* schema = model.op(node).schema) {
    for (const std::string& name : schema->classes) {
      if (IsInClass(model, node, name)) classes.emplace_back(name);
    }
  }
  return classes;
}

}  // namespace oplens
