#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <flatbuffers/flexbuffers.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "core/readers/tflite/encoding.h"
#include "core/readers/tflite/fields.h"
#include "tests/rules/model_text.h"
#include "tests/support/tflite_file.h"

namespace oplens::test {
namespace {

using namespace tflite;
using Kind = Property::Kind;

constexpr uint8_t kBlockwiseMember = 2;
constexpr uint8_t kInt32VectorMember = 1;

// The last axis as compressed rows, with every element listed.
FlatTable Sparsity(const std::vector<int32_t>& shape) {
  std::vector<FlatTable> levels;
  std::vector<int32_t> order(shape.size()), segments = {0}, indices;
  std::iota(order.begin(), order.end(), 0);
  int rows = 1;
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    levels.push_back(FlatTable().Set(level_field::kDenseSize, shape[axis]));
    rows *= shape[axis];
  }
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < shape.at(shape.size() - 1); ++column) indices.push_back(column);
    segments.push_back(static_cast<int32_t>(indices.size()));
  }
  FlatTable& columns = levels.emplace_back().Set<uint8_t>(level_field::kIsCompressed, 1);
  columns.Union(level_field::kSegmentsMember, kInt32VectorMember, FlatTable().Vector(0, segments));
  columns.Union(level_field::kIndicesMember, kInt32VectorMember, FlatTable().Vector(0, indices));
  return FlatTable().Vector(sparsity_field::kTraversalOrder, order).Children(sparsity_field::kLevels, levels);
}

TfliteOptions::mapped_type Option(const Property& value) {
  if (value.is_list) return value.numbers<int>();
  if (value.kind == Kind::kBool) return value.text() == "true";
  if (value.kind == Kind::kText) return value.text();
  return value.numbers<double>().at(0);
}

std::string FlexBuffer(Properties& options) {
  flexbuffers::Builder builder;
  builder.Map([&] {
    for (const auto& [name, value] : options.TakeAll()) {
      builder.Key(name);
      if (value.is_list) throw std::invalid_argument("a custom op's option cannot be a list: " + name);
      if (value.kind == Kind::kInt) builder.Int(value.integer());
      if (value.kind == Kind::kFloat) builder.Double(value.numbers<double>().at(0));
      if (value.kind == Kind::kBool) builder.Bool(value.text() == "true");
      if (value.kind == Kind::kText) builder.String(value.text());
    }
  });
  builder.Finish();
  return {builder.GetBuffer().begin(), builder.GetBuffer().end()};
}

class Writer {
 public:
  std::string Write(TextModel& model) && {
    file_.graphs.clear();
    if (const auto format = model.properties.Take("format")) file_.dialect = format->text();
    for (TextGraph& graph : model.graphs) AddGraph(graph);
    if (const auto name = model.properties.Take("name")) file_.graphs[0].name = name->text();
    if (const auto version = model.properties.Take("version")) {
      file_.extra.Set<uint32_t>(model_field::kVersion, version->integer());
    }
    file_.data_outside = model.properties.Take("data_outside").has_value();
    model.properties.RequireAllTaken();
    return file_.Bytes();
  }

 private:
  void AddGraph(TextGraph& graph) {
    file_.Subgraph(graph.properties.Take("name").value_or(Property{{"main"}}).text());
    graph.properties.RequireAllTaken();
    indices_ = {{nullptr, -1}};
    for (TextValue* value : graph.values) indices_[value] = AddTensor(*value);
    file_.graphs.back().inputs = Indices(graph.inputs);
    file_.graphs.back().outputs = Indices(graph.outputs);
    for (Statement& statement : graph.statements) {
      statement.op.starts_with('@') ? AddDirective(statement) : AddOperator(statement);
      statement.properties.RequireAllTaken();
    }
  }

  // A name that is given no type stands for a tensor that the graph lacks.
  std::vector<int> Indices(const TextValues& values) {
    const auto past_end = static_cast<int>(file_.graphs.back().tensors.size());
    std::vector<int> indices;
    indices.reserve(values.size());
    for (const TextValue* value : values) indices.push_back(indices_.try_emplace(value, past_end).first->second);
    return indices;
  }

  int AddTensor(TextValue& value) {
    TfliteTensor tensor{.name = value.name, .type = std::string(Info(value.element()).name)};
    std::vector<int32_t> shape, signature;
    for (const std::string& dim : value.dims()) {  // "?5" is dynamic, and stored as 5.
      shape.push_back(dim == "?" ? 1 : std::stoi(dim.substr(dim.starts_with('?'))));
      signature.push_back(dim.starts_with('?') ? -1 : shape.back());
    }
    tensor.extra.Vector(tensor_field::kShape, shape);
    if (signature != shape) tensor.extra.Vector(tensor_field::kShapeSignature, signature);
    Properties& properties = value.properties;
    if (const auto data = properties.Take("data")) tensor.data = value.Pack(*data);
    if (const auto size = properties.Take("bytes")) tensor.data.value().resize(size->integer());
    if (const auto location = properties.Take("location")) MoveToSideFile(tensor, location->text());
    if (properties.Take("variable")) tensor.extra.Set<uint8_t>(tensor_field::kIsVariable, 1);
    if (value.properties.Take("unnamed")) tensor.name.clear();
    if (properties.Take("sparse")) tensor.extra.Child(tensor_field::kSparsity, Sparsity(shape));
    if (const auto block = properties.Take("block")) {
      tensor.extra.Child(tensor_field::kQuantization, Blockwise(shape, static_cast<int32_t>(block->integer())));
    } else if (properties.Has("scale") || properties.Has("zero")) {
      tensor.extra.Child(tensor_field::kQuantization, Quantization(properties));
    }
    const auto index = static_cast<int>(file_.graphs.back().tensors.size());
    if (const auto sample = properties.Take("sample")) {
      file_.metadata.emplace_back(absl::StrCat("sample_input:", index), value.Pack(*sample));
    }
    properties.RequireAllTaken();
    file_.graphs.back().tensors.push_back(std::move(tensor));
    return index;
  }

  // A model has at most one such tensor.
  void MoveToSideFile(TfliteTensor& tensor, const std::string& name) {
    constexpr uint32_t kId = 1;
    FlatTable buffer;
    buffer.Set(external_buffer_field::kId, kId).Set<uint32_t>(external_buffer_field::kGroup, 1);
    buffer.Set<uint64_t>(external_buffer_field::kLength, std::exchange(tensor.data, {}).value().size());
    file_.extra.Children(model_field::kExternalBuffers, {buffer});
    file_.extra.Children(model_field::kExternalGroups, {{}, FlatTable().Text(external_group_field::kName, name)});
    tensor.extra.Set(tensor_field::kExternalBuffer, kId);
  }

  static FlatTable Quantization(Properties& properties) {
    const std::vector<float> scales = properties.Take("scale").value_or(Property()).numbers<float>();
    const Property zeros{std::vector<std::string>(scales.size(), "0")};
    FlatTable table;
    if (!scales.empty()) table.Vector(quantization_field::kScales, scales);
    if (const Property zero = properties.Take("zero").value_or(zeros); !zero.items.empty()) {
      table.Vector(quantization_field::kZeroPoints, zero.numbers<int64_t>());
    }
    if (const auto axis = properties.Take("axis")) table.Set(quantization_field::kAxis, axis->numbers<int32_t>().at(0));
    return table;
  }

  FlatTable Blockwise(const std::vector<int32_t>& shape, int32_t block) {
    const TextValue scales{"scales", absl::StrCat("float16[", shape.at(0), ",", shape.at(1) / std::max(block, 1), "]")};
    FlatTable blocks;
    blocks.Set(blocks_field::kScaleTensor, file_.Constant(scales.name, scales.type, scales.Pack({{"1"}})));
    blocks.Set(blocks_field::kZeroPointTensor, -1).Set(blocks_field::kBlockSize, block);
    return FlatTable().Union(quantization_field::kDetailsMember, kBlockwiseMember, blocks);
  }

  void AddDirective(Statement& directive) {
    Properties& properties = directive.properties;
    if (directive.op == "@intermediates" && !file_.graphs.back().operators.empty()) {
      file_.last_op().extra.Vector(operator_field::kIntermediates, Indices(directive.inputs));
    } else if (directive.op == "@code") {
      file_.unused_codes.push_back(
          {.op = properties.Take("op").value().text(), .version = directive.version.value_or(1)});
    } else if (directive.op == "@signature") {
      AddSignature(directive);
    } else if (directive.op != "@unused") {
      throw std::invalid_argument("unexpected " + directive.op);
    }
  }

  void AddSignature(Statement& directive) {
    const auto ports = [&](const TextValues& values) {
      std::vector<FlatTable> tables;
      for (const int index : Indices(values)) {
        tables.push_back(
            FlatTable().Text(port_field::kName, absl::StrCat("port", index)).Set(port_field::kTensor, index));
      }
      return tables;
    };
    const auto graph = directive.properties.Take("graph");
    FlatTable& table = file_.signatures.emplace_back();
    if (!directive.properties.Take("inputs")) table.Children(signature_field::kInputs, ports(directive.inputs));
    table.Children(signature_field::kOutputs, ports(directive.outputs));
    table.Set<uint32_t>(signature_field::kSubgraph, graph ? graph->integer() : file_.graphs.size() - 1);
    if (const auto key = directive.properties.Take("key")) table.Text(signature_field::kKey, key->text());
  }

  void AddOperator(Statement& node) {
    TfliteOperator& op = file_.Op(node.op, Indices(node.inputs), Indices(node.outputs));
    op.version = node.version.value_or(1);
    if (const auto code = node.properties.Take("code")) {
      op.code =
          FlatTable().Set<int8_t>(code_field::kByteCode, 127).Set(code_field::kCode, code->numbers<int32_t>().at(0));
    }
    if (const auto index = node.properties.Take("code_index")) {
      op.extra.Set<uint32_t>(operator_field::kCodeIndex, index->integer());
    }
    const Dialect& dialect = Dialect::Get(file_.dialect);
    const std::string table_of = node.properties.Take("options").value_or(Property{{node.op}}).text();
    if (table_of == "none") return;
    if (const OpSchema* builtin = dialect.FindOp("", table_of)) {
      for (const auto& [name, value] : node.properties.TakeAll()) op.options[name] = Option(value);
      const auto encoding = OptionsEncoding::Of(dialect, *builtin);
      const int field = encoding.union_number == 1 ? operator_field::kOptionsMember : operator_field::kOptions2Member;
      if (op.options.empty() && encoding.union_number != 0) op.extra.Union(field, encoding.member, {});
    } else if (const auto words = node.properties.Take("int32s")) {
      op.custom_options = Pack(words->numbers<int32_t>());
    } else {
      op.custom_options = FlexBuffer(node.properties);
    }
  }

  TfliteFile file_;
  absl::flat_hash_map<const TextValue*, int> indices_;  // In the graph being written.
};

}  // namespace

std::string TfliteBytes(TextModel model) { return Writer().Write(model); }

}  // namespace oplens::test
