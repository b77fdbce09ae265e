#include "core/ir/check_model.h"

#include <algorithm>

namespace oplens {
namespace {

bool ValuesExist(const Model& model, std::span<const ValueId> values) {
  return std::ranges::all_of(values, [&](ValueId id) { return id == kNoValue || Index(id) < model.value_count(); });
}

bool GraphsExist(const Model& model, const Attribute& attribute) {
  return attribute.kind != AttributeKind::kGraph || std::ranges::all_of(model.items(attribute), [&](Word graph) {
           return static_cast<uint64_t>(graph) < model.graph_count();
         });
}

// What a node refers to that does not exist; empty if nothing.
string_view DanglingPart(const Model& model, const Node& node) {
  if (!ValuesExist(model, model[node.inputs]) || !ValuesExist(model, model[node.outputs])) return "a value";
  for (const NodeId control : model[node.control_inputs]) {
    if (Index(control) >= model.node_count()) return "a control input";
  }
  for (const Attribute& attribute : model[node.attributes]) {
    if (!GraphsExist(model, attribute)) return "a graph";
  }
  return {};
}

absl::Status CheckGraphs(const Model& model, const ModelLimits& limits) {
  if (model.graph_count() == 0) return absl::InvalidArgumentError("the model has no graph");
  std::vector<uint32_t> depth(model.graph_count());
  uint32_t nodes_before = 0;
  for (const GraphId id : model.graphs()) {
    const Graph& graph = model[id];
    if (graph.nodes.count > 0 && graph.nodes.first != nodes_before) {
      return absl::InternalError("the reader added nodes out of graph order");
    }
    if (graph.parent != kNoNode) {
      if (Index(graph.parent) >= nodes_before) return absl::InternalError("a nested graph precedes its parent");
      depth[Index(id)] = depth[Index(model[graph.parent].graph)] + 1;
      if (depth[Index(id)] > limits.nesting) {
        return absl::ResourceExhaustedError(
            absl::StrCat("the model passes the limit of ", limits.nesting, " levels of nested graphs"));
      }
    }
    if (!ValuesExist(model, model[graph.inputs]) || !ValuesExist(model, model[graph.outputs])) {
      return absl::InvalidArgumentError(absl::StrCat("graph ", Index(id), " refers to a value that does not exist"));
    }
    nodes_before += graph.nodes.count;
  }
  return absl::OkStatus();
}

absl::Status CheckSignature(const Model& model, const Signature& signature) {
  const auto exists = [&](const Signature::Port& port) { return ValuesExist(model, {&port.value, 1}); };
  if (Index(signature.graph) < model.graph_count() && std::ranges::all_of(signature.inputs, exists) &&
      std::ranges::all_of(signature.outputs, exists)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      absl::StrCat("signature \"", signature.name, "\" refers to a graph or value that does not exist"));
}

}  // namespace

absl::Status CheckModel(const Model& model, const ModelLimits& limits) {
  OPLENS_RETURN_IF_ERROR(CheckGraphs(model, limits));
  for (const NodeId node : model.nodes()) {
    if (const string_view part = DanglingPart(model, model[node]); !part.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat("node ", model.Address(node), " refers to ", part, " that does not exist"));
    }
  }
  for (const ValueId value : model.values()) {
    if (model[value].quantization == kNoQuantization) continue;
    const Quantization& quantization = model[model[value].quantization];
    if (!ValuesExist(model, std::array{quantization.scale_tensor, quantization.zero_point_tensor})) {
      return absl::InvalidArgumentError(
          absl::StrCat("the quantization of \"", model[model[value].name], "\" refers to a value that does not exist"));
    }
  }
  for (const Signature& signature : model.metadata().signatures) {
    OPLENS_RETURN_IF_ERROR(CheckSignature(model, signature));
  }
  return absl::OkStatus();
}

}  // namespace oplens
