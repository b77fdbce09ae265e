#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_writer.hpp>
#include <set>
#include <stdexcept>

#include "tests/rules/model_text.h"
#include "tests/support/onnx_file.h"

namespace oplens::test {
namespace {

using namespace onnx_file;
using Kind = Property::Kind;

constexpr int kUsualOpset = 21;

// The fields and attribute types that onnx_file.h has no function for.
enum : uint8_t { kIrVersion = 1, kModelGraph = 7 };
enum : uint8_t { kGraphName = 2, kInitializer = 5 };
enum : uint8_t { kNodeName = 3, kNodeAttribute = 5 };
enum : uint8_t { kAttributeName = 1, kAttributeFloats = 7, kAttributeStrings = 9, kAttributeType = 20 };
enum : uint8_t { kFloatsType = 6, kStringsType = 8 };
enum : uint8_t { kStringData = 6, kRawData = 9 };
enum : uint8_t { kFunctionAttribute = 6, kFunctionOpset = 9 };

std::string Typed(const TextValue& value) { return value.name + ":" + value.type; }

Names NamesOf(const TextValues& values) {
  Names names;
  names.reserve(values.size());
  for (const TextValue* value : values) names.push_back(value ? value->name : "");
  return names;
}

std::string TensorProto(TextValue& value) {
  const Property data = value.properties.Take("data").value();
  std::string fields = TensorHead(Typed(value));
  if (value.element() == ElementType::kString) {
    for (const std::string& item : data.items) fields += Field(kStringData, item);
    return fields;
  }
  std::string bytes = value.Pack(data);
  if (const auto size = value.properties.Take("bytes")) bytes.resize(size->integer());
  const auto location = value.properties.Take("location");
  return location ? ExternalTensor(Typed(value), location->text(), 0, bytes.size()) : fields + Field(kRawData, bytes);
}

std::string ListAttribute(const std::string& name, const Property& list) {
  if (list.kind == Kind::kInt) return Ints(name, list.numbers<int64_t>());
  const bool is_float = list.kind == Kind::kFloat;
  std::string fields = Field(kAttributeName, name) + Field(kAttributeType, is_float ? kFloatsType : kStringsType);
  protozero::pbf_writer writer(fields);
  for (const std::string& item : list.items) {
    is_float ? writer.add_float(kAttributeFloats, std::stof(item)) : writer.add_string(kAttributeStrings, item);
  }
  return Field(kNodeAttribute, fields);
}

class Writer {
 public:
  explicit Writer(TextModel& model) : model_(model) {
    for (const TextGraph& graph : model.graphs) {
      for (const Statement& node : graph.statements) {
        const size_t end = node.op.find("::");
        const std::string domain = end == std::string::npos ? "" : node.op.substr(0, end);
        opsets_.try_emplace(domain, 1);
        if (node.version) opsets_[domain] = *node.version;
      }
    }
  }

  std::string Write() && {
    const int64_t ir_version = model_.properties.Take("ir_version").value_or(Property{{"10"}}).integer();
    function_opsets_ = opsets_;
    for (const auto& [key, version] : model_.properties.TakeAll()) {  // "opset" or "opset.DOMAIN".
      if (!key.starts_with("opset")) throw std::invalid_argument("unexpected " + key + "=");
      const std::string domain = key.substr(std::min(key.size(), sizeof "opset"));
      opsets_[domain] = version.text() == "none" ? std::nullopt : std::optional(version.integer());
    }
    std::string fields = ir_version == 0 ? "" : Field(kIrVersion, ir_version);
    fields += Field(kModelGraph, Graph(0));
    for (const auto& [domain, version] : opsets_) fields += version ? Opset(domain, *version) : "";
    for (TextGraph& graph : model_.graphs) {
      if (const auto op = graph.properties.Take("function")) fields += FunctionProto(op->text(), graph);
      graph.properties.RequireAllTaken();
    }
    for (const TextValue& value : model_.values) value.properties.RequireAllTaken();
    return fields;
  }

 private:
  std::string Graph(size_t index) {
    TextGraph& graph = model_.graphs.at(index);
    std::string fields = Field(kGraphName, absl::StrCat("graph", index)) + Nodes(graph);
    for (TextValue* value : graph.values) {
      const bool is_port = std::ranges::count(graph.inputs, value) + std::ranges::count(graph.outputs, value) > 0;
      if (value->properties.Has("data")) {
        fields += Field(kInitializer, TensorProto(*value));
      } else if (!is_port && !value->type.empty() && !attribute_tensors_.contains(value)) {
        fields += ValueInfo(Typed(*value));
      }
    }
    for (const TextValue* value : graph.inputs) fields += Input(Typed(*value));
    for (const TextValue* value : graph.outputs) fields += Output(Typed(*value));
    return fields;
  }

  std::string FunctionProto(const std::string& op, TextGraph& body) {
    references_.clear();
    const std::string nodes = Nodes(body);
    std::string more;
    for (const std::string& name : references_) more += Field(kFunctionAttribute, name);
    for (const auto& [domain, version] : function_opsets_) {
      if (version) more += Field(kFunctionOpset, Field(1, domain) + Field(2, *version));
    }
    return Function(op, NamesOf(body.inputs), NamesOf(body.outputs), nodes, more);
  }

  std::string Nodes(TextGraph& graph) {
    std::string nodes;
    for (auto node = graph.statements.begin(); node != graph.statements.end(); ++node) {
      if (node->op == "@unused" || node->op == "@attribute") continue;
      if (node->op.starts_with('@')) throw std::invalid_argument("unexpected " + node->op);
      std::string more;
      if (const auto name = node->properties.Take("node_name")) more += Field(kNodeName, name->text());
      for (const auto& [name, value] : node->properties.TakeAll()) more += Attribute(name, value);
      for (auto next = node + 1; next != graph.statements.end() && next->op == "@attribute"; ++next) {
        attribute_tensors_.insert(next->inputs.at(0));
        more += TensorAttribute(next->properties.Take("name").value().text(), TensorProto(*next->inputs[0]));
      }
      nodes += Node(node->op, NamesOf(node->inputs), NamesOf(node->outputs), more);
    }
    return nodes;
  }

  std::string Attribute(const std::string& name, const Property& value) {
    if (value.is_list) return ListAttribute(name, value);
    if (value.kind == Kind::kInt) return Int(name, value.integer());
    if (value.kind == Kind::kFloat) return Float(name, value.numbers<float>().at(0));
    if (value.text().starts_with('&')) return Subgraph(name, Graph(std::stoul(value.text().substr(1))));
    if (value.text().starts_with('$')) return Reference(name, *references_.insert(value.text().substr(1)).first);
    return Text(name, value.text());
  }

  TextModel& model_;
  std::map<std::string, std::optional<int64_t>> opsets_ = {{"", kUsualOpset}};  // None for one that is not imported.
  std::map<std::string, std::optional<int64_t>> function_opsets_;  // Those of the nodes, whatever `@model` says.
  std::set<const TextValue*> attribute_tensors_;
  std::set<std::string> references_;  // To its caller's attributes, by the function being written.
};

}  // namespace

std::string OnnxBytes(TextModel model) { return Writer(model).Write(); }

}  // namespace oplens::test
