#include "core/diff/stored_weights.h"

#include <absl/strings/match.h>

#include "core/ir/operands.h"
#include "core/ir/topology.h"

namespace oplens {
namespace {

bool IsConstant(const Model& model, ValueId value) { return value != kNoValue && model[value].constant != kNoConstant; }

ValueId InputAt(const Model& model, NodeId node, size_t position) {
  return position < model.inputs(node).size() ? model.inputs(node)[position] : kNoValue;
}

std::optional<int64_t> IntOption(const Model& model, NodeId node, string_view name) {
  const Attribute* option = model.FindAttribute(node, name);
  return option && option->kind == AttributeKind::kInt && !option->is_list ? std::optional(option->word) : std::nullopt;
}

// The operand that the catalog calls so, in any case.
ValueId NamedInput(const Model& model, NodeId node, string_view name) {
  for (const OperandGroup& group : GroupOperands(model, node, Side::kInputs)) {
    if (group.schema && !group.values.empty() && absl::EqualsIgnoreCase(group.schema->name, name))
      return group.values[0];
  }
  return kNoValue;
}

NodeId SoleConsumer(const Model& model, NodeId node) {
  if (model.outputs(node).empty() || model.outputs(node)[0] == kNoValue) return kNoNode;
  const auto consumers = model.topology().consumers(model.outputs(node)[0]);
  return consumers.size() == 1 ? consumers[0] : kNoNode;
}

// From a QuantizeLinear or a DequantizeLinear.
void TakeScales(const Model& model, NodeId conversion, StoredWeights& weights) {
  weights.scales = InputAt(model, conversion, 1);
  weights.zero_points = InputAt(model, conversion, 2);
  weights.axis = IntOption(model, conversion, "axis");
  weights.block_size = IntOption(model, conversion, "block_size").value_or(0);
}

// Dynamic quantization writes MatMulInteger, Cast, and Mul by the product of the input's scale and the weights'.
ValueId ScaleAfter(const Model& model, NodeId node) {
  const NodeId cast = SoleConsumer(model, node);
  const NodeId scaling = cast != kNoNode && IsInClass(model, cast, "cast") ? SoleConsumer(model, cast) : kNoNode;
  const auto multiplies = [&](NodeId other) { return other != kNoNode && model[model.op(other).name] == "Mul"; };
  if (!multiplies(scaling)) return kNoValue;
  for (const ValueId factor : model.inputs(scaling)) {
    if (factor == kNoValue || !multiplies(model[factor].producer)) continue;
    const ValueId left = InputAt(model, model[factor].producer, 0), right = InputAt(model, model[factor].producer, 1);
    if (IsConstant(model, left) != IsConstant(model, right)) return IsConstant(model, left) ? left : right;
  }
  return kNoValue;
}

// For integers that a node reads as they are.
void FindScales(const Model& model, NodeId node, size_t operand, StoredWeights& weights) {
  const OpSchema* schema = model.op(node).schema;
  if (!schema || operand >= schema->inputs.size()) return;
  const std::string& name = schema->inputs[operand].name;
  if (const auto bits = IntOption(model, node, "bits"); bits && IntOption(model, node, "K") && name == "B") {
    weights.element = bits == 2 ? ElementType::kUint2 : bits == 4 ? ElementType::kUint4 : ElementType::kUint8;
    weights.packed_rows = IntOption(model, node, "N").value_or(0);
    weights.packed_columns = IntOption(model, node, "K").value_or(0);
    weights.block_size = IntOption(model, node, "block_size").value_or(0);
    if (NamedInput(model, node, "g_idx") == kNoValue) weights.scales = NamedInput(model, node, "scales");
    weights.zero_points = NamedInput(model, node, "zero_points");
    return;
  }
  weights.scales = NamedInput(model, node, name + "_scale");
  weights.zero_points = NamedInput(model, node, name + "_zero_point");
  // One scale for each output channel.
  weights.axis = IsInClass(model, node, "convolution") || IntOption(model, node, "transB") == 1 ? 0 : -1;
  if (weights.scales == kNoValue) weights.scales = ScaleAfter(model, node);
  // An embedding is looked up first, and dequantized after.
  const NodeId next = SoleConsumer(model, node);
  if (weights.scales == kNoValue && next != kNoNode && IsInClass(model, node, "data_movement") &&
      IsInClass(model, next, "quantization")) {
    TakeScales(model, next, weights);
    weights.axis.reset();  // It is one of the result's.
  }
}

}  // namespace

std::optional<StoredWeights> StoredWeights::Of(const Model& model, NodeId node, size_t operand) {
  constexpr int kMostConversions = 4;
  StoredWeights weights{.value = InputAt(model, node, operand)};
  int conversions = 0;
  for (; weights.value != kNoValue && !IsConstant(model, weights.value); ++conversions) {
    const NodeId producer = model[weights.value].producer;
    if (producer == kNoNode || conversions == kMostConversions) return std::nullopt;
    const bool quantizes = IsInClass(model, producer, "quantization");
    if (!quantizes && !IsInClass(model, producer, "cast") && !IsInClass(model, producer, "identity"))
      return std::nullopt;
    if (quantizes && weights.scales == kNoValue) TakeScales(model, producer, weights);
    if (quantizes && IsInteger(model.type(weights.value).element)) weights.element = model.type(weights.value).element;
    weights.value = InputAt(model, producer, 0);
  }
  if (weights.value == kNoValue) return std::nullopt;
  if (weights.element == ElementType::kUnknown) weights.element = model.type(weights.value).element;
  if (conversions == 0 && IsInteger(weights.element) && model[weights.value].quantization == kNoQuantization) {
    FindScales(model, node, operand, weights);
  }
  return weights;
}

}  // namespace oplens
