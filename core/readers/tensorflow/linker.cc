#include "core/readers/tensorflow/linker.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/ir/fault_kinds.h"
#include "core/ir/operands.h"

namespace oplens::tensorflow {
namespace {

constexpr size_t kBatchSize = 32;

// Takes ":123" off the end of `text`. Without such an ending the index is 0.
uint32_t ConsumeIndex(string_view& text) {
  size_t start = text.size();
  while (start > 0 && absl::ascii_isdigit(text[start - 1])) --start;
  uint32_t index = 0;
  if (start == 0 || text[start - 1] != ':' || !absl::SimpleAtoi(text.substr(start), &index)) return 0;
  text = text.substr(0, start - 1);
  return index;
}

}  // namespace

StringId OutputName(ModelBuilder& builder, StringId node_name, uint64_t port) {
  return port == 0 ? node_name : builder.AddString(absl::StrCat(builder.model()[node_name], ":", port));
}

Linker::Linker(Context& context, GraphId graph, size_t node_count)
    : context_(context),
      graph_(graph),
      in_function_(context.model[graph].kind == GraphKind::kFunction),
      nodes_(std::min<size_t>(node_count, context.builder.limits().nodes)) {
  batch_names_.reserve(kBatchSize);  // Inputs point into it.
}

void Linker::AddNode(NodeId node, string_view name, std::span<const string_view> inputs) {
  constexpr size_t kNeighbours = 3;  // Most inputs come from one of the last few nodes.
  auto neighbours = batch_names_ | std::views::reverse | std::views::take(kNeighbours);
  for (uint32_t position = 0; position < inputs.size(); ++position) {
    context_.builder.Spend(sizeof(Input));
    Input& input = batch_inputs_.emplace_back(Input{Split(inputs[position]), node, position});
    if (const auto near = std::ranges::find(neighbours, input.reference.node, &Name::text); near != neighbours.end()) {
      input.neighbour = &*near;
    } else {
      nodes_.Prefetch(input.reference.hash = nodes_.Hash(input.reference.node));
    }
  }
  batch_names_.push_back({node, name, nodes_.Hash(name)});
  nodes_.Prefetch(batch_names_.back().hash);
  if (batch_names_.size() == kBatchSize) LinkBatch();
}

void Linker::LeaveOpen(NodeId node) {
  const std::span<const ValueId> outputs = context_.model.outputs(node);
  open_outputs_[node].assign(outputs.begin(), outputs.end());
}

Linker::Reference Linker::Split(string_view text) const {
  Reference reference{.text = text, .node = text};
  reference.index = ConsumeIndex(reference.node);
  if (const size_t colon = in_function_ ? reference.node.rfind(':') : string_view::npos; colon != string_view::npos) {
    reference.output = reference.node.substr(colon + 1);
    reference.node = reference.node.substr(0, colon);
  }
  return reference;
}

Linker::Reference Linker::Parse(string_view text) const {
  Reference reference = Split(text);
  reference.hash = nodes_.Hash(reference.node);
  return reference;
}

void Linker::LinkBatch() {
  const Model& model = context_.model;
  for (Name& name : batch_names_) {
    const auto matches = [&](NodeId other) { return model[model[other].name] == name.text; };
    const NodeId first = nodes_.FindOrAdd(name.hash, matches, [&] { return name.node; });
    if (first == name.node) continue;
    context_.builder.NoteFault(MakeFault(faults::kDuplicateNodeName, name.node, kNoValue, "node ", model.Address(first),
                                         " is also named ", Quoted(name.text), ", and inputs lead to that one"));
    name.node = first;
  }
  for (const Input& input : batch_inputs_) {
    const ValueId value = FindValue(input.reference, input.neighbour);
    value == kNoValue ? postponed_.push_back({Parse(Keep(input.reference.text)), input.consumer, input.position})
                      : Connect(input, value);
  }
  batch_names_.clear();
  batch_inputs_.clear();
}

void Linker::LinkInputs() {
  LinkBatch();
  for (size_t i = 0; i < postponed_.size(); ++i) {
    if (i + kBatchSize < postponed_.size()) nodes_.Prefetch(postponed_[i + kBatchSize].reference.hash);
    const Input& input = postponed_[i];
    if (input.reference.text.empty()) continue;
    ValueId value = FindOrAddValue(input.reference);
    if (value == kNoValue) {
      value = Missing(input.reference.text);
      NoteGap(input.consumer, input.reference.text);
    }
    Connect(input, value);
  }
  LinkControlInputs();
}

void Linker::LinkControlInputs() {
  std::vector<NodeId> sources;
  for (size_t i = 0; i < controls_.size(); ++i) {
    const auto& [node, name] = controls_[i];
    if (const std::optional<NodeId> source = FindNode(name, nodes_.Hash(name))) {
      sources.push_back(*source);
    } else if (!arguments_.contains(name)) {  // An argument is ready before any node runs.
      NoteGap(node, absl::StrCat("^", name));
      context_.builder.NoteFault(
          MakeFault(faults::kUndefinedInput, node, kNoValue, "it waits for ", Quoted(name), ", which nothing defines"));
    }
    if (i + 1 < controls_.size() && controls_[i + 1].first == node) continue;
    context_.builder[node].control_inputs = context_.builder.AddControlInputs(sources);
    sources.clear();
  }
}

void Linker::Connect(const Input& input, ValueId value) {
  context_.builder[context_.model[input.consumer].inputs][input.position] = value;
}

ValueId Linker::Resolve(string_view text) {
  if (const ValueId value = FindOrAddValue(Parse(text)); value != kNoValue) return value;
  if (!in_function_) {  // A function's result is an output of its graph, which validation checks.
    context_.builder.NoteFault(MakeFault(faults::kDanglingSignature, kNoNode, kNoValue, "a signature refers to ",
                                         Quoted(text), ", which does not exist"));
  }
  return Missing(text);
}

void Linker::Finish() {
  for (const auto& [node, outputs] : open_outputs_) {
    context_.builder[node].outputs = context_.builder.AddOperands(outputs);
  }
}

std::optional<NodeId> Linker::FindNode(string_view name, uint32_t hash) const {
  const Model& model = context_.model;
  return nodes_.Find(hash, [&](NodeId node) { return model[model[node].name] == name; });
}

ValueId Linker::FindValue(const Reference& reference, const Name* neighbour) const {
  if (in_function_ && reference.output.empty() && reference.index == 0) {
    if (const auto argument = arguments_.find(reference.node); argument != arguments_.end()) return argument->second;
  }
  const std::optional<NodeId> node = neighbour ? neighbour->node : FindNode(reference.node, reference.hash);
  if (!node) return kNoValue;
  if (!reference.output.empty()) return FindNamedOutput(*node, reference);
  const std::span<const ValueId> outputs = context_.model.outputs(*node);
  return reference.index < outputs.size() ? outputs[reference.index] : kNoValue;
}

ValueId Linker::FindNamedOutput(NodeId node, const Reference& reference) const {
  const OperandGroups groups = GroupOperands(context_.model, node, Side::kOutputs);
  context_.builder.Spend(groups.size() * (1 + context_.model[node].attributes.count / 8));
  for (const OperandGroup& group : groups) {
    const bool is_named = group.schema && group.schema->name == reference.output;
    if (is_named && reference.index < group.values.size()) return group.values[reference.index];
  }
  return kNoValue;
}

ValueId Linker::FindOrAddValue(const Reference& reference) {
  if (const ValueId value = FindValue(reference); value != kNoValue) return value;
  const auto open = open_outputs_.find(FindNode(reference.node, reference.hash).value_or(kNoNode));
  return open == open_outputs_.end() ? kNoValue : AddOutput(open->first, open->second, reference);
}

ValueId Linker::AddOutput(NodeId node, std::vector<ValueId>& outputs, const Reference& reference) {
  ModelBuilder& builder = context_.builder;
  const auto add = [&](StringId name) {
    return outputs.emplace_back(builder.AddValue({.name = name, .graph = graph_, .producer = node}));
  };
  if (reference.output.empty()) {
    while (outputs.size() <= reference.index) add(OutputName(builder, context_.model[node].name, outputs.size()));
    return outputs[reference.index];
  }
  // Nothing says which port an output's name stands for, so the value keeps the file's spelling.
  const auto [named, is_new] = named_outputs_.try_emplace(reference.text);
  if (is_new) named->second = add(builder.AddString(reference.text));
  return named->second;
}

ValueId Linker::Missing(string_view text) {
  if (!in_function_) text = absl::StripSuffix(text, ":0");
  const auto [missing, is_new] = missing_.try_emplace(text);
  if (is_new) missing->second = context_.builder.AddValue({.name = context_.builder.AddString(text), .graph = graph_});
  return missing->second;
}

void Linker::NoteGap(NodeId node, string_view missing) {
  context_.builder[node].gap = context_.builder.Intern(absl::StrCat("input \"", missing, "\" does not exist"));
}

}  // namespace oplens::tensorflow
