// ONNX Runtime's own format: an ONNX graph, as that runtime has optimised it, in a FlatBuffer.

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <deque>

#include "core/base/flatbuffer.h"
#include "core/inference/element_codes.h"
#include "core/readers/format.h"
#include "core/readers/onnx/op_table.h"

namespace oplens {
namespace ort {
namespace {

using flatbuffer::FieldId;
using flatbuffer::Table;
using flatbuffer::Tables;

namespace model_field {
constexpr FieldId kIrVersion = 0, kOpsets = 1, kProducer = 2, kProducerVersion = 3, kDoc = 6, kGraph = 7,
                  kProperties = 9;
}
namespace graph_field {
constexpr FieldId kInitializers = 0, kValues = 1, kNodes = 2, kInputs = 5, kOutputs = 6, kSparseInitializers = 7;
}
namespace node_field {
constexpr FieldId kName = 0, kDomain = 2, kOp = 5, kInputs = 8, kOutputs = 9, kAttributes = 10;
}

class GraphReader {
 public:
  GraphReader(ModelBuilder& builder, onnx::Opsets& opsets) : builder_(builder), opsets_(opsets) {}

  // Nodes must be added graph by graph, so a nested graph waits for its turn.
  void ReadAll(const Table& main) {
    Declare(main, {}, nullptr);
    for (uint32_t graph = 0; graph < scopes_.size(); ++graph) Read(scopes_[graph]);
  }

 private:
  struct Scope {
    Table table;
    GraphId graph;
    const Scope* outer;
    uint32_t depth;
    absl::flat_hash_map<string_view, TypeId> types;
    absl::flat_hash_map<string_view, ValueId> values;
  };

  void CheckDepth(uint32_t depth, string_view of_what) const {
    if (depth <= builder_.limits().nesting) return;
    throw StatusError(absl::ResourceExhaustedError(
        absl::StrCat("the model passes the limit of ", builder_.limits().nesting, " levels of ", of_what)));
  }

  GraphId Declare(const Table& table, const Graph& graph, const Scope* outer) {
    const uint32_t depth = outer ? outer->depth + 1 : 0;
    CheckDepth(depth, "nested graphs");
    builder_.Spend(sizeof(Scope));
    return scopes_.emplace_back(Scope{table, builder_.AddGraph(graph), outer, depth}).graph;
  }

  template <typename Visit>
  void ForEach(const Table& table, FieldId field, Visit visit) {
    const Tables items = table.Children(field);
    builder_.Spend(uint64_t{items.size()} * sizeof(Table));
    for (uint32_t i = 0; i < items.size(); ++i) visit(items[i]);
  }

  std::vector<string_view> Texts(const Table& table, FieldId field) {
    const Tables items = table.Children(field);
    std::vector<string_view> texts;
    for (uint32_t i = 0; i < items.size(); ++i)
      builder_.Spend(sizeof(string_view) + texts.emplace_back(items.Text(i)).size());
    return texts;
  }

  TypeId ReadType(const Table& info, uint32_t depth = 0) {
    enum : uint8_t { kTensor = 1, kSequence, kMap };
    enum : uint8_t { kNumber = 1, kName };
    CheckDepth(depth, "nesting in a type");
    const Table type = info.Child(2);
    const auto kind = info.Get<uint8_t>(1);
    if (kind == kSequence)
      return builder_.InternType({.kind = TypeKind::kSequence, .member = ReadType(type.Child(0), depth + 1)}, {});
    if (kind != kTensor && kind != kMap) return kUnknownType;
    const ElementType element = elements_[type.Get<int32_t>(0)];
    if (kind == kMap)
      return builder_.InternType(
          {.kind = TypeKind::kMap, .element = element, .member = ReadType(type.Child(1), depth + 1)}, {});
    if (!type.Has(1)) return builder_.TensorType(element);
    std::vector<Dim> dims;
    ForEach(type.Child(1), 0, [&](const Table& dimension) {
      const Table size = dimension.Child(0);
      const bool is_named = size.Get<uint8_t>(0) == kName && !onnx::MeansAnySize(size.Bytes(2));
      dims.push_back(size.Get<uint8_t>(0) == kNumber ? Dim::Number(size.Get<int64_t>(1))
                     : is_named                      ? Dim::Named(builder_.Intern(size.Bytes(2)))
                                                     : Dim());
    });
    return builder_.TensorType(element, dims);
  }

  TypeId ReadTensorType(ElementType element, const Table& table, FieldId field) {
    const flatbuffer::Scalars<int64_t> sizes = table.Vector<int64_t>(field);
    std::vector<Dim> dims;
    for (uint32_t i = 0; i < std::min(sizes.size(), builder_.limits().rank + 1); ++i) {
      if (sizes[i] < 0) ThrowMalformed("a tensor has the negative dimension ", sizes[i]);
      dims.push_back(Dim::Number(sizes[i]));
    }
    return builder_.TensorType(element, dims);
  }

  ConstantId ReadTensor(const Table& tensor) {
    constexpr FieldId kDims = 2, kElement = 3, kRawData = 4;
    return builder_.AddConstant({.bytes = tensor.Range(kRawData),
                                 .type = ReadTensorType(elements_[tensor.Get<int32_t>(kElement)], tensor, kDims),
                                 .encoding = tensor.Has(kRawData) ? Encoding::kRaw : Encoding::kOpaque});
  }

  ConstantId ReadSparseTensor(const Table& sparse) {
    const ConstantId values = ReadTensor(sparse.Child(0));
    const TypeId type = ReadTensorType(builder_.model()[builder_[values].type].element, sparse, 2);
    const SparsityId sparsity = builder_.AddSparsity({.indices = ReadTensor(sparse.Child(1))});
    builder_[values].type = type;
    builder_[values].sparsity = sparsity;
    return values;
  }

  // Types 1 to 5 are single items, and 6 to 10 lists of the same. Each is in the field two after its number.
  std::optional<Attribute> ReadAttribute(const Table& table, const Scope& scope) {
    using enum AttributeKind;
    constexpr AttributeKind kKinds[] = {kFloat, kInt, kString, kTensor, kGraph};
    const auto type = table.Get<int32_t>(2);
    if (type < 1 || type > 2 * std::ssize(kKinds)) return std::nullopt;
    const AttributeKind kind = kKinds[(type - 1) % std::size(kKinds)];
    const bool is_list = type > std::ssize(kKinds);
    const auto field = static_cast<FieldId>(type + 2);
    const auto read_table = [&](const Table& item) {
      return kind == kTensor
                 ? ToWord(ReadTensor(item))
                 : ToWord(Declare(item, {.kind = GraphKind::kNested, .parent = NodeId{builder_.model().node_count()}},
                                  &scope));
    };
    const StringId name = builder_.Intern(table.Bytes(0));
    if (!is_list) {
      return Attribute{name, kind, false,
                       kind == kFloat    ? ToWord(table.Get<float>(field))
                       : kind == kInt    ? table.Get<int64_t>(field)
                       : kind == kString ? ToWord(builder_.Intern(table.Bytes(field)))
                                         : read_table(table.Child(field))};
    }
    std::vector<Word> items;
    if (kind == kFloat) {
      for (const float number : table.Vector<float>(field).Copy()) items.push_back(ToWord(number));
    } else if (kind == kInt) {
      items = table.Vector<int64_t>(field).Copy();
    } else if (kind == kString) {
      for (const string_view text : Texts(table, field)) items.push_back(ToWord(builder_.Intern(text)));
    } else {
      ForEach(table, field, [&](const Table& item) { items.push_back(read_table(item)); });
    }
    return builder_.ListAttribute(name, kind, items);
  }

  ValueId Define(Scope& scope, string_view name, ConstantId constant = kNoConstant) {
    if (name.empty()) return kNoValue;
    const auto recorded = scope.types.find(name);
    const TypeId type = constant != kNoConstant         ? builder_[constant].type
                        : recorded != scope.types.end() ? recorded->second
                                                        : kUnknownType;
    const auto [entry, is_new] = scope.values.try_emplace(name);
    if (is_new)
      entry->second = builder_.AddValue(
          {.name = builder_.AddString(name), .type = type, .graph = scope.graph, .constant = constant});
    return entry->second;
  }

  // A name that nothing defines becomes a value without a producer, which validation reports.
  Slice<ValueId> Use(Scope& scope, const Table& table, FieldId field) {
    std::vector<ValueId> values;
    for (const string_view name : Texts(table, field)) {
      const Scope* owner = &scope;
      while (owner && !owner->values.contains(name)) owner = owner->outer;
      values.push_back(owner ? owner->values.at(name) : Define(scope, name));
    }
    return builder_.AddOperands(values);
  }

  void ReadNode(const Table& table, Scope& scope) {
    Node node{
        .op = ops_.Find({onnx::NormalDomain(table.Bytes(node_field::kDomain)), table.Bytes(node_field::kOp)}, opsets_),
        .name = builder_.AddString(table.Bytes(node_field::kName)),
        .graph = scope.graph,
        .inputs = Use(scope, table, node_field::kInputs),
        .outputs = Use(scope, table, node_field::kOutputs)};
    std::vector<Attribute> attributes;
    ForEach(table, node_field::kAttributes, [&](const Table& attribute) {
      if (const std::optional<Attribute> read = ReadAttribute(attribute, scope)) return attributes.push_back(*read);
      node.gap = builder_.Intern("an attribute has no value of a known type");
    });
    node.attributes = builder_.AddAttributes(attributes);
    for (const ValueId output : builder_[node.outputs]) {
      if (node.name == kEmptyString && output != kNoValue) node.name = builder_[output].name;
    }
    builder_.AddNode(node);
  }

  void Read(Scope& scope) {
    using namespace graph_field;
    const Table& graph = scope.table;
    ForEach(graph, kValues, [&](const Table& info) {
      builder_.Spend(info.Range(0).size);
      scope.types[info.Bytes(0)] = ReadType(info.Child(2));
    });
    ForEach(graph, kInitializers, [&](const Table& tensor) { Define(scope, tensor.Bytes(0), ReadTensor(tensor)); });
    ForEach(graph, kSparseInitializers,
            [&](const Table& sparse) { Define(scope, sparse.Child(0).Bytes(0), ReadSparseTensor(sparse)); });
    std::vector<ValueId> inputs;
    for (const string_view name : Texts(graph, kInputs)) {
      if (!scope.values.contains(name)) inputs.push_back(Define(scope, name));  // Or else it is a weight.
    }
    // Nodes are stored as they were made, so one that an optimiser added comes after those that read it.
    ForEach(graph, kNodes, [&](const Table& node) {
      for (const string_view name : Texts(node, node_field::kOutputs)) Define(scope, name);
    });
    ForEach(graph, kNodes, [&](const Table& node) { ReadNode(node, scope); });
    const Slice<ValueId> input_run = builder_.AddOperands(inputs), output_run = Use(scope, graph, kOutputs);
    builder_[scope.graph].inputs = input_run;
    builder_[scope.graph].outputs = output_run;
  }

  ModelBuilder& builder_;
  onnx::Opsets& opsets_;
  onnx::OpTable ops_{builder_};
  const ElementCodes elements_{builder_.model().dialect()};
  std::deque<Scope> scopes_;
};

bool Recognises(FileImage& image) { return image.Bytes({sizeof(uint32_t), 4}) == "ORTM"; }

void Read(FileImage& image, ModelBuilder& builder) {
  using namespace model_field;
  const Table session(image, 0), model = session.Child(1);
  if (!model.Has(kGraph)) ThrowMalformed("the file is cut off or damaged: it has no graph");
  Metadata& metadata = builder.metadata();
  metadata.format_version = model.Get<int64_t>(kIrVersion);
  metadata.version = absl::StrCat("ORT format ", session.Bytes(0), ", IR ", metadata.format_version);
  metadata.producer =
      std::string(absl::StripAsciiWhitespace(absl::StrCat(model.Bytes(kProducer), " ", model.Bytes(kProducerVersion))));
  metadata.description = std::string(model.Bytes(kDoc));
  const Tables properties = model.Children(kProperties), imports = model.Children(kOpsets);
  for (uint32_t i = 0; i < properties.size(); ++i) {
    const string_view name = properties[i].Bytes(0), text = properties[i].Bytes(1);
    builder.Spend(sizeof(Metadata::Property) + name.size() + text.size());
    metadata.properties.push_back({std::string(name), std::string(text), text.size()});
  }
  onnx::Opsets opsets;
  for (uint32_t i = 0; i < imports.size(); ++i) {
    const string_view domain = onnx::NormalDomain(imports[i].Bytes(0));
    builder.Spend(2 * sizeof(Metadata::Opset) + domain.size());
    metadata.opsets.push_back({std::string(domain), opsets.versions[domain] = imports[i].Get<int64_t>(1)});
  }
  GraphReader(builder, opsets).ReadAll(model.Child(kGraph));
  // The runtime lists every domain that it knows, used or not.
  absl::flat_hash_set<string_view> used = {""};
  for (const OpId op : builder.model().ops()) used.insert(builder.model()[builder.model()[op].domain]);
  std::erase_if(metadata.opsets, [&](const Metadata::Opset& opset) { return !used.contains(opset.domain); });
  std::ranges::sort(metadata.opsets, {}, &Metadata::Opset::domain);
}

}  // namespace
}  // namespace ort

const Format kOrtFormat = {"onnx", ort::Recognises, ort::Read, "ort"};

}  // namespace oplens
