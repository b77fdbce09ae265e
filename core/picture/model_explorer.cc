#include "core/picture/model_explorer.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/ir/bodies.h"
#include "core/ir/ir_text.h"
#include "core/structure/labels.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

constexpr size_t kMostTextBytes = 400;
constexpr size_t kMostItems = 128;
constexpr size_t kMostEdges = 4096;

// Readers number a node's results in order, which spares a search among those of a wide split.
size_t PositionAmong(std::span<const ValueId> values, ValueId value) {
  const size_t expected = values.empty() ? 0 : Index(value) - Index(values.front());
  if (expected < values.size() && values[expected] == value) return expected;
  return std::ranges::find(values, value) - values.begin();
}

}  // namespace

const std::string& ModelExplorerWriter::Write(uint32_t chunk) {
  const bool is_last = chunk == leaves_.size();
  const bool continues_graph =
      chunk > 0 && !is_last && tree_.GraphOf(leaves_[chunk - 1]) == tree_.GraphOf(leaves_[chunk]);
  json_ = continues_graph ? "," : chunk == 0 ? R"({"label":"oplens","graphs":[)" : "\n]}";
  if (is_last) return json_ += "]}\n";
  if (!continues_graph) {
    StartItem(R"({"id":)");
    WriteGraphName(tree_.GraphOf(leaves_[chunk]));
    json_ += R"(,"nodes":[)";
  }
  WriteLeaf(leaves_[chunk]);
  return json_;
}

void ModelExplorerWriter::WriteLeaf(MemberId leaf) {
  absl::StrAppend(&json_, "\n", R"({"id":")", tree_.Id(leaf), R"(","namespace":)");
  WriteQuoted(NamespaceOf(tree_.parent(leaf)));
  WriteIncomingEdges(leaf);
  if (tree_.is_node(leaf)) {
    WriteNode(NodeOf(leaf));
  } else {
    const Hierarchy::Port& port = tree_.port(leaf);
    json_ += port.kind == MemberKind::kInput ? R"(,"label":"input")" : R"(,"label":"output")";
    WriteAttributes([&](Note note) { note("name", NameOf(tree_, leaf)); });
    json_ += R"(,"outputsMetadata":)";
    WriteOperands({&port.value, 1});
  }
  json_ += '}';
}

void ModelExplorerWriter::WriteNode(NodeId node) {
  json_ += R"(,"label":)";
  WriteQuoted(model_[model_.op(node).name]);
  WriteAttributes([&](Note note) {
    note("name", NameOf(tree_, MemberOf(node)));
    annotate_(node, note);
    ForEachAttribute(model_, node, [&](const Attribute& attribute) {
      note(model_[attribute.name], AttributeText(model_, attribute));
    });
  });
  json_ += R"(,"inputsMetadata":)";
  WriteOperands(model_.inputs(node));
  json_ += R"(,"outputsMetadata":)";
  WriteOperands(model_.outputs(node));
  json_ += R"(,"subgraphIds":[)";
  for (size_t count = 0; const GraphId body : BodiesOf(model_, node)) {
    if (!Has(body) || ++count > kMostItems) continue;
    StartItem("");
    WriteGraphName(body);
  }
  json_ += ']';
  if (paint_.tallies || paint_.shares || paint_.changes)
    absl::StrAppend(&json_, R"(,"style":{"backgroundColor":")", paint_.Of(tree_, MemberOf(node)).color, R"("})");
}

// A slash in a label would start another level there. The dash of a range is made ASCII, since protobuf checks the rest
// of a text many times more slowly once it has met another character.
const std::string& ModelExplorerWriter::NamespaceOf(MemberId group) {
  auto& [last_group, text] = last_namespace_;
  if (std::exchange(last_group, group) == group) return text;
  std::vector<std::string> steps;
  for (; tree_.kind(group) >= MemberKind::kScope; group = tree_.parent(group)) {
    steps.push_back(absl::StrReplaceAll(LabelOf(tree_, group, tree_.parent(group)), {{"/", "."}, {" – ", " - "}}));
  }
  return text = absl::StrJoin(steps.rbegin(), steps.rend(), "/");
}

// Model Explorer has no edges between graphs; a captured value is still listed among the node's inputs.
void ModelExplorerWriter::WriteIncomingEdges(MemberId leaf) {
  const std::span<const ValueId> inputs = tree_.is_node(leaf) ? model_.inputs(NodeOf(leaf)) : std::span<ValueId>();
  size_t next_input = 0;
  size_t count = 0;
  json_ += R"(,"incomingEdges":[)";
  tree_.ForEachEdgeInto(leaf, [&](const Edge& edge) {
    if (count == kMostEdges || tree_.GraphOf(edge.source) != tree_.GraphOf(leaf) || !Has(edge.source)) return;
    ++count;
    std::string output = "control";
    std::string input = output;
    if (edge.kind == EdgeKind::kData) {
      output =
          absl::StrCat(tree_.is_node(edge.source) ? PositionAmong(model_.outputs(NodeOf(edge.source)), edge.value) : 0);
      while (next_input < inputs.size() && inputs[next_input] != edge.value) ++next_input;
      input = absl::StrCat(next_input++);
    }
    StartItem(R"({"sourceNodeId":")");
    absl::StrAppend(&json_, tree_.Id(edge.source), R"(","sourceNodeOutputId":")", output, R"(","targetNodeInputId":")",
                    input, R"("})");
  });
  json_ += ']';
}

void ModelExplorerWriter::WriteOperands(std::span<const ValueId> values) {
  json_ += '[';
  for (size_t i = 0; i < std::min(values.size(), kMostItems); ++i) {
    if (values[i] == kNoValue) continue;
    const Value& value = model_[values[i]];
    StartItem(R"({"id":")");
    absl::StrAppend(&json_, i, "\"");
    WriteAttributes([&](Note note) {
      note("tensor_name", model_[value.name]);
      note("tensor_shape", TypeText(model_, value.type));
      if (value.quantization != kNoQuantization)
        note("quantization", QuantizationText(model_, model_[value.quantization]));
    });
    json_ += '}';
  }
  json_ += ']';
}

void ModelExplorerWriter::WriteAttributes(absl::FunctionRef<void(Note)> for_each) {
  size_t count = 0;
  json_ += R"(,"attrs":[)";
  for_each([&](string_view key, string_view value) {
    if (++count > kMostItems) return;
    StartItem(R"({"key":)");
    WriteQuoted(key);
    json_ += R"(,"value":)";
    WriteQuoted(value);
    json_ += '}';
  });
  json_ += ']';
}

// Numbered, since graphs may share a name.
void ModelExplorerWriter::WriteGraphName(GraphId graph) {
  WriteQuoted(absl::StrCat(Index(graph), ": ", GraphText(model_, graph)));
}

void ModelExplorerWriter::WriteQuoted(string_view text) {
  if (text.size() <= kMostTextBytes) return AppendJsonString(json_, text);
  AppendJsonString(json_, Abridge(text, kMostTextBytes));
}

void ModelExplorerWriter::StartItem(string_view text) {
  if (json_.back() != '[') json_ += ',';
  json_.append(text.data(), text.size());
}

bool ModelExplorerWriter::Has(MemberId leaf) const {
  const auto key = [&](MemberId member) { return std::pair(tree_.GraphOf(member), member); };
  return leaves_.size() == tree_.leaf_count() || std::ranges::binary_search(leaves_, key(leaf), {}, key);
}

bool ModelExplorerWriter::Has(GraphId graph) const {
  return std::ranges::binary_search(leaves_, graph, {}, [&](MemberId member) { return tree_.GraphOf(member); });
}

}  // namespace oplens
