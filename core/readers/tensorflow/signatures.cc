#include "core/readers/tensorflow/signatures.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/tensors.h"

namespace oplens::tensorflow {
namespace {

// Turns TensorInfo messages into ports. A sparse or composite tensor gives one for each of its parts.
class PortReader {
 public:
  PortReader(Context& context, Linker& linker) : context_(context), linker_(linker) {}

  std::vector<Signature::Port> Read(const ProtoReader& signature_def, uint32_t field) {
    std::vector<std::pair<string_view, ProtoReader>> infos;
    ForEach(signature_def, field, [&](const ProtoReader& entry) {
      context_.builder.Spend(sizeof(infos[0]));
      infos.emplace_back(StringIn(entry.Message(), kMapKey), Child(entry.Message(), kMapValue));
    });
    std::ranges::stable_sort(infos, std::less<>(), [](const auto& info) { return info.first; });
    for (const auto& [name, info] : infos) ReadInfo(name, info, 0);
    return std::exchange(ports_, {});
  }

 private:
  void ReadInfo(string_view name, const ProtoReader& info, uint32_t depth) {
    const uint32_t limit = context_.builder.limits().nesting;
    if (depth > limit) ThrowMalformed("a signature nests composite tensors more than ", limit, " deep");
    context_.builder.Spend(name.size());
    const ElementType element = ElementOf(IntIn(info, kPortType));
    TypeId type = context_.Unranked(element);
    ForEach(info, kPortShape, [&](const ProtoReader& shape) { type = ReadShape(context_, shape.Message(), element); });
    Add(name, StringIn(info, kPortName), type);

    const ProtoReader sparse = Child(info, kPortSparse);
    Add(absl::StrCat(name, ".indices"), StringIn(sparse, kSparseIndices), kUnknownType);
    Add(absl::StrCat(name, ".values"), StringIn(sparse, kSparseValues), kUnknownType);
    Add(absl::StrCat(name, ".dense_shape"), StringIn(sparse, kSparseShape), kUnknownType);

    size_t position = 0;
    ForEach(Child(info, kPortComposite), kCompositeComponent, [&](const ProtoReader& component) {
      ReadInfo(absl::StrCat(name, ".", position++), component.Message(), depth + 1);
    });
  }

  void Add(string_view name, string_view reference, TypeId type) {
    if (reference.empty()) return;
    context_.builder.Spend(sizeof(Signature::Port));
    const ValueId value = linker_.Resolve(reference);
    // Without a shape, the signature says less than the value does.
    const bool says_less = !context_.model[type].has_rank && context_.model[value].type != kUnknownType;
    ports_.push_back({std::string(name), value, says_less ? kUnknownType : type});
  }

  Context& context_;
  Linker& linker_;
  std::vector<Signature::Port> ports_;
};

bool HasClass(const Model& model, NodeId node, string_view name) {
  const OpSchema* schema = model.op(node).schema;
  return schema && schema->HasClass(name);
}

// Whether the op hands on a value that it did not compute.
bool OnlySupplies(const OpSchema* schema) {
  return schema && (schema->HasClass("input") || schema->HasClass("constant") || schema->HasClass("state"));
}

// The function to which a node hands all its work, or kNoGraph.
GraphId Callee(const Model& model, NodeId node) {
  const Op& op = model.op(node);
  if (op.body != kNoGraph || !op.schema) return op.body;
  const Attribute* function = model.FindAttribute(node, ConventionsOf(*op.schema).calls);
  return function && function->kind == AttributeKind::kGraph && !function->is_list ? GraphId(function->word) : kNoGraph;
}

// The function of the one call that leads from the signature's inputs to all its outputs.
GraphId SoleCallee(Context& context, const Signature& signature) {
  const Model& model = context.model;
  const NodeId call = signature.outputs.empty() ? kNoNode : model[signature.outputs[0].value].producer;
  if (call == kNoNode) return kNoGraph;
  context.builder.Spend(model.inputs(call).size() + model[call].attributes.count);
  const auto is_result = [&](const Signature::Port& port) { return model[port.value].producer == call; };
  const auto is_supplied = [&](ValueId input) {
    const NodeId producer = input == kNoValue ? kNoNode : model[input].producer;
    return producer == kNoNode || OnlySupplies(model.op(producer).schema);
  };
  const bool is_all =
      std::ranges::all_of(signature.outputs, is_result) && std::ranges::all_of(model.inputs(call), is_supplied);
  return is_all ? Callee(model, call) : kNoGraph;
}

// The function that this one only wraps.
GraphId SoleCallee(Context& context, GraphId function) {
  const Model& model = context.model;
  GraphId callee = kNoGraph;
  for (const NodeId node : model.nodes(function)) {
    context.builder.Spend(1 + model[node].attributes.count);
    if (HasClass(model, node, "identity")) continue;
    if (callee != kNoGraph) return kNoGraph;
    callee = Callee(model, node);
    if (callee == kNoGraph) return kNoGraph;
  }
  return callee;
}

// The results that a graph marks with return nodes, or else those of the computing nodes that nothing uses.
std::vector<ValueId> FindLooseEnds(const Model& model, GraphId graph) {
  std::vector<uint8_t> is_read(model.value_count()), is_awaited(model[graph].nodes.count);
  for (const NodeId node : model.nodes(graph)) {
    for (const ValueId input : model.inputs(node)) {
      if (input != kNoValue) is_read[Index(input)] = true;
    }
    for (const NodeId control : model[model[node].control_inputs]) is_awaited[model.position(control)] = true;
  }
  const auto has_reader = [&](ValueId output) { return is_read[Index(output)]; };
  std::vector<ValueId> returned, loose;
  for (const NodeId node : model.nodes(graph)) {
    if (is_awaited[model.position(node)] || std::ranges::any_of(model.outputs(node), has_reader)) continue;
    if (HasClass(model, node, "Retval")) std::ranges::copy(model.inputs(node), std::back_inserter(returned));
    const bool is_spare = model.inputs(node).empty() && OnlySupplies(model.op(node).schema);
    if (!is_spare) std::ranges::copy(model.outputs(node), std::back_inserter(loose));
  }
  std::erase(returned, kNoValue);
  return returned.empty() ? loose : returned;
}

}  // namespace

std::vector<Signature> ReadSignatures(Context& context, const ProtoReader& meta_graph, GraphId graph, Linker& linker) {
  PortReader ports(context, linker);
  std::vector<Signature> signatures;
  ForEach(meta_graph, kMetaGraphSignature, [&](const ProtoReader& entry) {
    const string_view name = StringIn(entry.Message(), kMapKey);
    if (absl::StartsWith(name, "__saved_model_")) return;  // Names an op for the loader to run.
    context.builder.Spend(sizeof(Signature));
    const ProtoReader definition = Child(entry.Message(), kMapValue);
    signatures.push_back(
        {std::string(name), graph, ports.Read(definition, kSignatureInput), ports.Read(definition, kSignatureOutput)});
  });
  std::ranges::stable_sort(signatures, {}, &Signature::name);
  return signatures;
}

GraphId FindWorkingGraph(Context& context, const Signature& signature) {
  GraphId graph = signature.graph;
  GraphId callee = SoleCallee(context, signature);
  // Wrappers may call each other in a circle.
  for (uint32_t depth = 0; callee != kNoGraph && depth < context.builder.limits().nesting; ++depth) {
    graph = std::exchange(callee, SoleCallee(context, callee));
  }
  return graph;
}

void InferGraphPorts(Context& context, GraphId graph, std::span<const Signature> signatures) {
  const Model& model = context.model;
  std::vector<ValueId> inputs, outputs;
  std::vector<std::optional<bool>> is_input(model.op_count());
  for (const NodeId node : model.nodes(graph)) {
    std::optional<bool>& op_is_input = is_input[Index(model[node].op)];
    if (!op_is_input) op_is_input = HasClass(model, node, "input");
    if (*op_is_input) std::ranges::copy(model.outputs(node), std::back_inserter(inputs));
  }
  absl::flat_hash_set<ValueId> seen;
  for (const Signature& signature : signatures) {
    for (const Signature::Port& port : signature.outputs) {
      if (seen.insert(port.value).second) outputs.push_back(port.value);
    }
  }
  if (outputs.empty()) outputs = FindLooseEnds(model, graph);
  context.builder[graph].inputs = context.builder.AddOperands(inputs);
  context.builder[graph].outputs = context.builder.AddOperands(outputs);
}

}  // namespace oplens::tensorflow
