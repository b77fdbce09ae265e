#include "core/structure/auxiliary.h"

#include "core/ir/bodies.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"

namespace oplens {
namespace {

// What a value depends on. A result has the greatest of its operands'.
enum class Dependence : uint8_t { kConstants, kShapes, kData };

bool LooksLikeWeights(const Model& model, ValueId value) {
  constexpr uint64_t kFewBytes = 256;
  return !IsInteger(model.type(value).element) && model.type(value).element != ElementType::kBool &&
         DenseBytes(model, model[value].type) > kFewBytes;
}

Dependence DependenceOf(const Model& model, NodeId node, const std::vector<Dependence>& values) {
  const auto is_in = [&](string_view name) { return IsInClass(model, node, name); };
  if (is_in("constant")) return Dependence::kConstants;
  if (is_in("shape")) return Dependence::kShapes;
  Dependence most = model.inputs(node).empty() ? Dependence::kData : Dependence::kConstants;
  bool reads_weights = false;
  for (const ValueId input : model.inputs(node)) {
    if (input == kNoValue) continue;
    if (values[Index(input)] == Dependence::kData) return Dependence::kData;
    most = std::max(most, values[Index(input)]);
    reads_weights |= values[Index(input)] == Dependence::kConstants && LooksLikeWeights(model, input);
  }
  constexpr string_view kAlwaysShown[] = {"state", "random", "input", "control_flow", "matmul", "convolution"};
  const bool is_shown = !model.op(node).schema || std::ranges::any_of(kAlwaysShown, is_in) ||
                        !BodiesOf(model, node).empty() || (reads_weights && most == Dependence::kShapes);
  return is_shown ? Dependence::kData : most;
}

}  // namespace

std::vector<bool> FindAuxiliaryNodes(const Model& model) {
  std::vector<Dependence> values;
  values.reserve(model.value_count());
  for (const ValueId value : model.values()) {
    const bool is_constant = model[value].constant != kNoConstant && !model[value].is_variable;
    values.push_back(is_constant ? Dependence::kConstants : Dependence::kData);
  }
  std::vector<bool> is_auxiliary(model.node_count());
  for (const GraphId graph : model.graphs()) {
    for (const NodeId node : DependencyOrder(model, graph)) {
      const Dependence dependence = DependenceOf(model, node, values);
      is_auxiliary[Index(node)] = dependence != Dependence::kData;
      for (const ValueId output : model.outputs(node)) {
        if (output == kNoValue) continue;
        values[Index(output)] = dependence;
        if (model.topology().is_graph_output(output)) is_auxiliary[Index(node)] = false;
      }
    }
  }
  return is_auxiliary;
}

}  // namespace oplens
