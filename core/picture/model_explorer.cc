#include "core/picture/model_explorer.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "core/ir/ir_text.h"
#include "core/structure/labels.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

constexpr size_t kMostTextBytes = 400;
constexpr size_t kMostItems = 128;
constexpr size_t kMostEdges = 4096;

std::string Quoted(string_view text) {
  std::string json;
  AppendJsonString(json, Abridge(text, kMostTextBytes));
  return json;
}

std::string List(const std::vector<std::string>& items) { return absl::StrCat("[", absl::StrJoin(items, ","), "]"); }

std::string Attributes(const ModelExplorerWriter::Notes& notes) {
  std::vector<std::string> items;
  for (const auto& [key, value] : notes | std::views::take(kMostItems)) {
    items.push_back(absl::StrCat(R"({"key":)", Quoted(key), R"(,"value":)", Quoted(value), "}"));
  }
  return List(items);
}

}  // namespace

NodeId ModelExplorerWriter::NodeIn(uint32_t chunk) const {
  return chunk < leaves_.size() && tree_.is_node(leaves_[chunk]) ? NodeOf(leaves_[chunk]) : kNoNode;
}

std::string ModelExplorerWriter::Write(uint32_t chunk, const Notes& notes) const {
  const string_view before = chunk == 0 ? R"({"label":"oplens","graphs":[)" : "\n]}";
  if (chunk == leaves_.size()) return absl::StrCat(before, "]}\n");
  const GraphId graph = tree_.GraphOf(leaves_[chunk]);
  const bool opens_graph = chunk == 0 || tree_.GraphOf(leaves_[chunk - 1]) != graph;
  return absl::StrCat(
      opens_graph ? absl::StrCat(before, chunk == 0 ? "" : ",", R"({"id":)", GraphName(graph), R"(,"nodes":[)") : ",",
      "\n", Leaf(leaves_[chunk], notes));
}

std::string ModelExplorerWriter::Leaf(MemberId leaf, Notes notes) const {
  std::string json = absl::StrCat(R"({"id":")", tree_.Id(leaf), R"(","namespace":)", Quoted(Namespace(leaf)),
                                  R"(,"incomingEdges":)", IncomingEdges(leaf));
  notes.emplace(notes.begin(), "name", std::string(NameOf(tree_, leaf)));
  if (!tree_.is_node(leaf)) {
    const Hierarchy::Port& port = tree_.port(leaf);
    return absl::StrCat(json, R"(,"label":")", port.kind == MemberKind::kInput ? "input" : "output", R"(","attrs":)",
                        Attributes(notes), R"(,"outputsMetadata":)", Operands({&port.value, 1}), "}");
  }
  const NodeId node = NodeOf(leaf);
  ForEachAttribute(model_, node, [&](const Attribute& attribute) {
    notes.emplace_back(model_[attribute.name], AttributeText(model_, attribute));
  });
  std::vector<std::string> bodies;
  for (const GraphId body : tree_.BodiesOf(node)) {
    if (Has(body) && bodies.size() < kMostItems) bodies.push_back(GraphName(body));
  }
  const string_view color = paint_.ColorOf(tree_, leaf);
  absl::StrAppend(&json, R"(,"label":)", Quoted(model_[model_.op(node).name]), R"(,"attrs":)", Attributes(notes),
                  R"(,"inputsMetadata":)", Operands(model_.inputs(node)), R"(,"outputsMetadata":)",
                  Operands(model_.outputs(node)), R"(,"subgraphIds":)", List(bodies));
  if (paint_.tallies) absl::StrAppend(&json, R"(,"style":{"backgroundColor":")", color, R"("})");
  return json + "}";
}

// A slash in a label would start another level there.
std::string ModelExplorerWriter::Namespace(MemberId leaf) const {
  std::vector<std::string> steps;
  for (MemberId group = tree_.parent(leaf); tree_.kind(group) >= MemberKind::kScope; group = tree_.parent(group)) {
    steps.push_back(absl::StrReplaceAll(LabelOf(tree_, group, tree_.parent(group)), {{"/", "."}}));
  }
  return absl::StrJoin(steps.rbegin(), steps.rend(), "/");
}

// Model Explorer has no edges between graphs; a captured value is still listed among the node's inputs.
std::string ModelExplorerWriter::IncomingEdges(MemberId leaf) const {
  const auto position = [](std::span<const ValueId> values, ValueId value) {
    return std::ranges::find(values, value) - values.begin();
  };
  const std::span<const ValueId> inputs = tree_.is_node(leaf) ? model_.inputs(NodeOf(leaf)) : std::span<ValueId>();
  size_t next_input = 0;
  std::vector<std::string> edges;
  tree_.ForEachEdgeInto(leaf, [&](const Edge& edge) {
    if (edges.size() == kMostEdges || tree_.GraphOf(edge.source) != tree_.GraphOf(leaf) || !Has(edge.source)) return;
    std::string output = "control";
    std::string input = output;
    if (edge.kind == EdgeKind::kData) {
      output = absl::StrCat(tree_.is_node(edge.source) ? position(model_.outputs(NodeOf(edge.source)), edge.value) : 0);
      next_input += position(inputs.subspan(next_input), edge.value);
      input = absl::StrCat(next_input++);
    }
    edges.push_back(absl::StrCat(R"({"sourceNodeId":")", tree_.Id(edge.source), R"(","sourceNodeOutputId":")", output,
                                 R"(","targetNodeInputId":")", input, R"("})"));
  });
  return List(edges);
}

std::string ModelExplorerWriter::Operands(std::span<const ValueId> values) const {
  std::vector<std::string> items;
  for (size_t i = 0; i < std::min(values.size(), kMostItems); ++i) {
    if (values[i] == kNoValue) continue;
    const Value& value = model_[values[i]];
    Notes notes = {{"tensor_name", std::string(model_[value.name])}, {"tensor_shape", TypeText(model_, value.type)}};
    if (value.quantization != kNoQuantization) {
      notes.emplace_back("quantization", QuantizationText(model_, model_[value.quantization]));
    }
    items.push_back(absl::StrCat(R"({"id":")", i, R"(","attrs":)", Attributes(notes), "}"));
  }
  return List(items);
}

// Numbered, since graphs may share a name.
std::string ModelExplorerWriter::GraphName(GraphId graph) const {
  return Quoted(absl::StrCat(Index(graph), ": ", GraphText(model_, graph)));
}

bool ModelExplorerWriter::Has(MemberId leaf) const {
  const auto key = [&](MemberId member) { return std::pair(tree_.GraphOf(member), member); };
  return std::ranges::binary_search(leaves_, key(leaf), {}, key);
}

bool ModelExplorerWriter::Has(GraphId graph) const {
  return std::ranges::binary_search(leaves_, graph, {}, [&](MemberId member) { return tree_.GraphOf(member); });
}

}  // namespace oplens
