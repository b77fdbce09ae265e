// A node's operands against the types that its op states.

#include <algorithm>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/validation/validate.h"

namespace oplens {
namespace {

std::string Choices(std::span<const std::string> allowed) {
  constexpr size_t kMostListed = 12;
  return allowed.size() > kMostListed ? "no such type" : JoinWords(allowed, "or");
}

class TypeChecker {
 public:
  TypeChecker(const Model& model, NodeId node) : model_(model), node_(node), schema_(*model.op(node).schema) {}

  std::optional<Fault> Check(Side side) {
    for (const OperandGroup& group : GroupOperands(model_, node_, side)) {
      if (!group.schema || group.schema->type.empty()) continue;
      for (size_t i = 0; i < group.values.size(); ++i) {
        if (group.values[i] == kNoValue) continue;
        const Operand operand{group.schema, group.values[i], ShapelessText(model_, model_[group.values[i]].type)};
        if (operand.type.empty()) continue;
        if (std::optional<Fault> fault = Check(side, operand, i)) return fault;
      }
    }
    return std::nullopt;
  }

 private:
  struct Operand {
    const OperandSchema* schema;
    ValueId value;
    std::string type;
  };

  std::optional<Fault> Check(Side side, const Operand& operand, size_t member) {
    const std::string& stated = operand.schema->type;
    const auto refuse = [&](const auto&... wanted) {
      return MakeFault(side == Side::kInputs ? faults::kInputType : faults::kOutputType, node_, operand.value,
                       Describe(operand), ", but ", wanted...);
    };
    const auto variable = std::ranges::find(schema_.type_variables, stated, &TypeVariable::name);
    if (variable != schema_.type_variables.end()) {
      if (!variable->allowed.empty() && std::ranges::count(variable->allowed, operand.type) == 0) {
        return refuse(schema_.name, side == Side::kInputs ? " takes " : " gives ", Choices(variable->allowed),
                      " there");
      }
      return operand.schema->heterogeneous ? std::nullopt : Bind(operand);
    }
    if (!schema_.FindAttribute(stated)) {
      if (operand.type == stated) return std::nullopt;
      return refuse(schema_.name, side == Side::kInputs ? " takes " : " gives ", stated, " there");
    }
    const Attribute* attribute = model_.FindAttribute(node_, stated);
    if (!attribute || attribute->kind != AttributeKind::kType) return std::nullopt;
    const std::span<const Word> types = model_.items(*attribute);
    const size_t item = attribute->is_list ? member : 0;
    const std::string wanted = item < types.size() ? ShapelessText(model_, TypeId(types[item])) : "";
    if (wanted.empty() || wanted == operand.type) return std::nullopt;
    return refuse("its attribute ", stated, " says ", wanted);
  }

  std::optional<Fault> Bind(const Operand& operand) {
    const auto first =
        std::ranges::find_if(bound_, [&](const Operand& other) { return other.schema->type == operand.schema->type; });
    if (first == bound_.end()) {
      bound_.push_back(operand);
    } else if (first->type != operand.type) {
      return MakeFault(faults::kMixedTypes, node_, operand.value, Describe(*first), " and ", Describe(operand),
                       ", but ", schema_.name, " needs one type for both");
    }
    return std::nullopt;
  }

  std::string Describe(const Operand& operand) const {
    const string_view name = model_[model_[operand.value].name];
    return absl::StrCat(operand.schema->name, name.empty() ? "" : " " + Quoted(name), " is ", operand.type);
  }

  const Model& model_;
  NodeId node_;
  const OpSchema& schema_;
  absl::InlinedVector<Operand, 4> bound_;  // The first operand of each type variable.
};

}  // namespace

std::optional<Fault> CheckTypes(const Model& model, NodeId node) {
  const Op& op = model.op(node);
  // Exporters have always put any type in a constant, and runtimes take it for an initializer.
  if (!op.schema || op.gap != kEmptyString || op.schema->HasClass("constant")) return std::nullopt;
  TypeChecker checker(model, node);
  std::optional<Fault> fault = checker.Check(Side::kInputs);
  return fault ? fault : checker.Check(Side::kOutputs);
}

}  // namespace oplens
