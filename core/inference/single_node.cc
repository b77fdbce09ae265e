#include "core/inference/single_node.h"

#include "core/inference/infer_types.h"
#include "core/ir/tensor_data.h"

namespace oplens {

// Runs the rules on a model that has just this node, and no shapes for its results.
std::optional<std::vector<Dim>> InferShapeAlone(
    const Model& model, NodeId node, ValueId output, absl::FunctionRef<TypeId(ValueId)> type_of,
    absl::FunctionRef<std::optional<std::vector<int64_t>>(ValueId)> integers_of,
    absl::FunctionRef<bool(string_view)> ignores) {
  constexpr uint64_t kMostParameters = 128;  // The rules look at no longer constant.
  ModelBuilder builder(model.dialect(model.op(node)));
  const auto copy = [&](ValueId value, bool is_input) {
    if (value == kNoValue) return value;
    const Type& type = model[type_of(value)];
    std::vector<Dim> dims;
    for (const Dim dim : model[type.dims]) dims.push_back(dim.is_number() ? dim : Dim());
    const bool is_parameter = IsInteger(type.element) && ElementCount(model, type_of(value)) <= kMostParameters;
    const auto elements = is_input && is_parameter ? integers_of(value) : std::nullopt;
    if (!elements) {
      return builder.AddValue({.type = is_input && type.has_rank ? builder.TensorType(type.element, dims)
                                                                 : builder.TensorType(type.element)});
    }
    const TypeId wide = builder.TensorType(ElementType::kInt64, dims);
    const ByteRange bytes = builder.AddBytes({reinterpret_cast<const char*>(elements->data()), 8 * elements->size()});
    return builder.AddValue({.type = wide, .constant = builder.AddConstant({bytes, wide, kInModel})});
  };
  builder.AddGraph({});
  std::vector<ValueId> operands, results;
  for (const ValueId value : model.inputs(node)) operands.push_back(copy(value, true));
  for (const ValueId value : model.outputs(node)) results.push_back(copy(value, false));
  std::vector<Attribute> attributes;
  for (const Attribute& attribute : model[model[node].attributes]) {
    const AttributeKind kind = attribute.kind;
    if (ignores(model[attribute.name])) continue;
    if (kind > AttributeKind::kString) return std::nullopt;
    std::vector<Word> words;
    for (const Word word : model.items(attribute)) {
      words.push_back(kind == AttributeKind::kString ? ToWord(builder.Intern(model[StringId(word)])) : word);
    }
    const StringId name = builder.Intern(model[attribute.name]);
    attributes.push_back(attribute.is_list ? builder.ListAttribute(name, kind, words)
                                           : Attribute{name, kind, false, words[0]});
  }
  builder.AddNode({.op = builder.AddOp({.version = model.op(node).version, .schema = model.op(node).schema}),
                   .inputs = builder.AddOperands(operands),
                   .outputs = builder.AddOperands(results),
                   .attributes = builder.AddAttributes(attributes)});
  InferValues(builder);
  const size_t position = std::ranges::find(model.outputs(node), output) - model.outputs(node).begin();
  if (position == results.size() || !builder.model().type(results[position]).has_rank) return std::nullopt;
  const std::span<const Dim> dims = builder.model()[builder.model().type(results[position]).dims];
  return std::vector(dims.begin(), dims.end());
}

}  // namespace oplens
