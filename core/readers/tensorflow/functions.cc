#include "core/readers/tensorflow/functions.h"

#include "core/readers/tensorflow/conventions.h"
#include "core/readers/tensorflow/tensors.h"

namespace oplens::tensorflow {
namespace {

// The shapes in the list that is called `name` among a message's attributes.
std::vector<TypeId> ShapesIn(Context& context, const ProtoReader& owner, uint32_t field, string_view name) {
  std::vector<TypeId> shapes;
  ForEach(owner, field, [&](const ProtoReader& entry) {
    if (StringIn(entry.Message(), kMapKey) != name) return;
    ForEach(Child(Child(entry.Message(), kMapValue), kValueList), kListShape,
            [&](const ProtoReader& shape) { shapes.push_back(ReadShape(context, shape.Message())); });
  });
  return shapes;
}

// A function may state its arguments' shapes all together, one by one, or both.
std::vector<TypeId> ArgumentShapes(Context& context, const ProtoReader& function_def, size_t count) {
  std::vector<TypeId> shapes = ShapesIn(context, function_def, kFunctionAttribute, "_input_shapes");
  if (shapes.size() != count) shapes.assign(count, kUnknownType);
  ForEach(function_def, kFunctionArgument, [&](const ProtoReader& entry) {
    const auto position = static_cast<uint64_t>(IntIn(entry.Message(), kMapKey));
    const std::vector<TypeId> own =
        ShapesIn(context, Child(entry.Message(), kMapValue), kArgumentAttribute, "_output_shapes");
    if (position < count && own.size() == 1 && context.model[own[0]].has_rank) shapes[position] = own[0];
  });
  return shapes;
}

Slice<ValueId> ReadArguments(Context& context, const ProtoReader& function_def, GraphId graph, Linker& linker) {
  const ProtoReader signature = Child(function_def, kFunctionSignature);
  const std::vector<TypeId> shapes = ArgumentShapes(context, function_def, Count(signature, kOpInput));
  std::vector<ValueId> values;
  ForEach(signature, kOpInput, [&](const ProtoReader& argument) {
    const string_view name = StringIn(argument.Message(), kArgName);
    const ElementType element = ElementOf(IntIn(argument.Message(), kArgType));
    values.push_back(context.builder.AddValue({.name = context.builder.AddString(name),
                                               .type = context.WithElement(shapes[values.size()], element),
                                               .graph = graph}));
    linker.AddArgument(name, values.back());
  });
  return context.builder.AddOperands(values);
}

Slice<ValueId> ReadResults(Context& context, const ProtoReader& function_def, Linker& linker) {
  absl::flat_hash_map<string_view, string_view> references;
  ForEach(function_def, kFunctionResult, [&](const ProtoReader& entry) {
    references[StringIn(entry.Message(), kMapKey)] = StringIn(entry.Message(), kMapValue);
  });
  std::vector<ValueId> values;
  ForEach(Child(function_def, kFunctionSignature), kOpOutput, [&](const ProtoReader& result) {
    const string_view name = StringIn(result.Message(), kArgName);
    const auto reference = references.find(name);
    const string_view text = reference == references.end() ? name : reference->second;
    context.builder.Spend(text.size());  // Any number of results may share one long reference.
    values.push_back(linker.Resolve(text));
  });
  return context.builder.AddOperands(values);
}

}  // namespace

void ReadFunction(Context& context, NodeReader& nodes, const ProtoReader& function_def, GraphId graph) {
  Linker linker(context, graph, Count(function_def, kFunctionNode));
  context.builder[graph].inputs = ReadArguments(context, function_def, graph, linker);
  const string_view name = StringIn(Child(function_def, kFunctionSignature), kOpName);
  nodes.ReadAll(function_def, kFunctionNode, graph, name, linker);
  context.builder[graph].outputs = ReadResults(context, function_def, linker);
  linker.Finish();
}

}  // namespace oplens::tensorflow
