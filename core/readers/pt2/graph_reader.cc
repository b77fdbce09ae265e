#include "core/readers/pt2/graph_reader.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/readers/python_stack.h"

namespace oplens::pt2 {
namespace {

// Empty if the object lacks the key, or has null for it.
string_view TextAt(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? "" : Text(*found);
}

struct InnermostModule {
  string_view path;
  string_view module_class;
};

// The stack is "KEY,PATH,CLASS;KEY,PATH,CLASS". A key or path may have commas in brackets: "layers.slice(1, 3, None)".
InnermostModule ReadModuleStack(string_view stack) {
  const string_view entry = stack.substr(stack.rfind(';') + 1);
  const size_t last_comma = entry.rfind(',');
  if (last_comma == string_view::npos) return {};
  int depth = 0;
  for (size_t at = 0; at < last_comma; ++at) {
    depth += (entry[at] == '(' || entry[at] == '[') - (entry[at] == ')' || entry[at] == ']');
    if (entry[at] != ',' || depth != 0) continue;
    const string_view path = entry.substr(at + 1, last_comma - at - 1);
    // What export writes for the assertions that it adds.
    if (absl::StartsWith(path, "_empty_nn_module_stack")) return {};
    return {path, entry.substr(last_comma + 1)};
  }
  return {};
}

}  // namespace

void GraphReader::ReadProgram(const Json& module, string_view name) {
  Signature entry{std::string(name), Declare(module.at("graph"), name, GraphKind::kTopLevel, 0)};
  for (; !waiting_.empty(); waiting_.pop_front()) {
    Enter(waiting_.front());
    std::vector<ValueId> inputs, outputs;
    for (const Json& input : Items(current_.graph->at("inputs"))) AppendValues(input, true, inputs);
    ReadNodes();
    for (const Json& output : Items(current_.graph->at("outputs"))) AppendValues(output, false, outputs);
    if (current_.id == entry.graph) {
      ReadPorts(module.at("signature"), entry);
      std::erase(outputs, kNoValue);
      std::erase_if(inputs,
                    [&](ValueId input) { return input == kNoValue || builder_[input].constant != kNoConstant; });
    }
    builder_[current_.id].inputs = builder_.AddOperands(inputs);
    builder_[current_.id].outputs = builder_.AddOperands(outputs);
  }
  builder_.metadata().signatures.push_back(std::move(entry));
}

GraphId GraphReader::Declare(const Json& graph, string_view name, GraphKind kind, uint32_t depth) {
  if (depth > builder_.limits().nesting)
    ThrowMalformed("graphs are nested more than ", builder_.limits().nesting, " deep");
  const GraphId id = builder_.AddGraph({.name = builder_.AddString(name), .kind = kind});
  waiting_.push_back({id, &graph, depth});
  return id;
}

void GraphReader::Enter(const Waiting& graph) {
  current_ = graph;
  values_.clear();
  scalars_.clear();
}

// Export lifts the weights to inputs of the graph. They become constants again, under their paths in the model.
void GraphReader::ReadPorts(const Json& signature, Signature& entry) {
  const auto add_ports = [&](const Json& argument, std::vector<Signature::Port>& ports) {
    std::vector<ValueId> values;
    AppendValues(argument, false, values);
    for (const ValueId value : values) {
      if (value != kNoValue) ports.push_back({std::string(builder_.model()[builder_[value].name]), value});
    }
  };
  absl::flat_hash_map<string_view, ValueId> by_path;
  for (const Json& item : Items(signature.at("input_specs"))) {
    const Choice spec(item);
    if (spec.kind == "user_input") add_ports(spec.value.at("arg"), entry.inputs);
    if (spec.kind != "parameter" && spec.kind != "buffer" && spec.kind != "tensor_constant") continue;
    const string_view path = Text(spec.value.at(absl::StrCat(spec.kind, "_name")));
    const ValueId value = by_path[path] = Use(Text(spec.value.at("arg").at("name")));
    if (builder_[value].producer != kNoNode) ThrowMalformed("the weight \"", path, "\" is the result of a node");
    builder_[value].name = builder_.AddString(path);
    builder_[value].constant = weights_.Add(path, builder_[value].type);
  }
  for (const Json& item : Items(signature.at("output_specs"))) {
    const Choice spec(item);
    if (spec.kind == "user_output") add_ports(spec.value.at("arg"), entry.outputs);
    if (spec.kind != "buffer_mutation") continue;
    const auto buffer = by_path.find(Text(spec.value.at("buffer_name")));
    if (buffer != by_path.end()) builder_[buffer->second].is_variable = true;
  }
}

void GraphReader::ReadNodes() {
  for (const Json& node : Items(current_.graph->at("nodes"))) ReadNode(node);
}

void GraphReader::ReadNode(const Json& node) {
  const OpId op = FindOp(Text(node.at("target")));
  Call call;
  ReadArguments(node.at("inputs"), builder_[op].schema, call);
  std::vector<ValueId> inputs, outputs;
  for (const std::vector<ValueId>& group : call.operands) inputs.insert(inputs.end(), group.begin(), group.end());
  for (const Json& output : Items(node.at("outputs"))) AppendValues(output, true, outputs);
  if (outputs.size() == 1 && outputs[0] == kNoValue) outputs.clear();  // How None is returned.

  // Older releases name only the results.
  const string_view own_name = TextAt(node, "name");
  const StringId name = !own_name.empty()                            ? builder_.AddString(own_name)
                        : !outputs.empty() && outputs[0] != kNoValue ? builder_[outputs[0]].name
                                                                     : kEmptyString;
  builder_.AddNode({.op = op,
                    .name = name,
                    .graph = current_.id,
                    .origin = ReadOrigin(node.at("metadata"), name),
                    .gap = builder_.Intern(call.gap),
                    .inputs = builder_.AddOperands(inputs),
                    .outputs = builder_.AddOperands(outputs),
                    .attributes = builder_.AddAttributes(call.attributes),
                    .control_inputs = builder_.AddControlInputs(call.size_producers)});
}

// "torch.ops.aten.add.Tensor" is `add.Tensor`, "torch.ops.aten.relu.default" is `relu`, and "_operator.mul" is `mul`
// of the domain `operator`.
OpId GraphReader::FindOp(string_view target) {
  if (const auto known = ops_.find(target); known != ops_.end()) return known->second;
  const string_view qualified = absl::StripSuffix(absl::StripPrefix(target, "torch.ops."), ".default");
  auto [domain, name] = std::pair<string_view, string_view>(absl::StrSplit(qualified, absl::MaxSplits('.', 1)));
  if (name.empty()) std::swap(domain, name);
  if (domain == "aten") domain = "";
  if (domain == "_operator") domain = "operator";
  return ops_[target] = builder_.AddOp({.domain = builder_.Intern(domain),
                                        .name = builder_.Intern(name),
                                        .schema = builder_.model().dialect().FindOp(domain, name)});
}

OriginId GraphReader::ReadOrigin(const Json& metadata, StringId name) {
  const InnermostModule module = ReadModuleStack(TextAt(metadata, "nn_module_stack"));
  const PythonFrame site = TorchCallSite(TextAt(metadata, "stack_trace"));
  if (module.module_class.empty() && site.file.empty()) return kNoOrigin;
  return builder_.origins().Single({.id = static_cast<uint32_t>(builder_.origins().sources().size()),
                                    .name = name,
                                    .module = builder_.Intern(module.path),
                                    .module_class = builder_.Intern(module.module_class),
                                    .file = builder_.Intern(site.file),
                                    .line = site.line});
}

ValueId GraphReader::Define(string_view name) {
  constexpr std::pair<const char*, ElementType> kScalarTables[] = {{"sym_int_values", ElementType::kInt64},
                                                                   {"sym_bool_values", ElementType::kBool},
                                                                   {"sym_float_values", ElementType::kFloat64}};
  const Json &graph = *current_.graph, &tensors = graph.at("tensor_values");
  const std::string key(name);
  TypeId type = kUnknownType;
  if (const auto meta = tensors.find(key); meta != tensors.end()) type = ReadTensorType(builder_, *meta);
  for (const auto& [table, element] : kScalarTables) {
    if (type == kUnknownType && graph.contains(table) && graph[table].contains(key))
      type = builder_.TensorType(element, {});
  }
  const ValueId value = builder_.AddValue({.name = builder_.AddString(name), .type = type, .graph = current_.id});
  if (!values_.try_emplace(name, value).second) ThrowMalformed("the value \"", name, "\" is defined twice");
  return value;
}

ValueId GraphReader::Use(string_view name) const {
  const auto found = values_.find(name);
  if (found == values_.end()) ThrowMalformed("the value \"", name, "\" is used before it is defined");
  return found->second;
}

bool GraphReader::AppendValues(const Json& argument, bool defines, std::vector<ValueId>& values) {
  const auto append = [&](const Json& name) { values.push_back(defines ? Define(Text(name)) : Use(Text(name))); };
  const auto& [kind, value] = Choice(argument);
  if (kind == "as_tensor" || kind == "as_custom_obj") {
    append(value.at("name"));
  } else if (kind == "as_tensors") {
    for (const Json& tensor : Items(value)) append(tensor.at("name"));
  } else if (kind == "as_nested_tensors") {
    for (const Json& list : Items(value)) {
      for (const Json& tensor : Items(list)) append(tensor.at("name"));
    }
  } else if (kind == "as_optional_tensors") {
    for (const Json& item : Items(value)) AppendValues(item, defines, values);
  } else if (kind == "as_optional_tensor") {
    AppendValues(value, defines, values);
  } else if (kind == "as_none") {
    values.push_back(kNoValue);
  } else if (absl::StartsWith(kind, "as_sym_") && value.contains("as_name")) {
    append(value["as_name"]);
  } else {
    return false;
  }
  return true;
}

}  // namespace oplens::pt2
