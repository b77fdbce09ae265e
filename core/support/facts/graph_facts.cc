// Facts of a node's surroundings.
#include "core/ir/topology.h"
#include "core/support/fact.h"

namespace oplens {
namespace {

string_view OpName(const Model& model, NodeId node) { return node == kNoNode ? "" : model[model.op(node).name]; }

void ConsumerOps(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const NodeId consumer : s.model.topology().consumers(s.value)) out.Text(OpName(s.model, consumer));
}

void GraphName(const Subject& s, Reading& out) { out.Text(s.model[s.model[s.model[s.node].graph].name]); }

// The dimensions of the inputs or outputs of the graph in the attribute `name`, end to end. A scalar counts as [1].
template <Slice<ValueId> Graph::*kPorts>
void GraphShapes(const Subject& s, Reading& out) {
  const Attribute* attribute = s.FindAttribute(s.name);
  if (!attribute || attribute->kind != AttributeKind::kGraph || attribute->is_list) return out.Unknown();
  out.is_list = true;
  for (const ValueId port : s.model[s.model[GraphId(attribute->word)].*kPorts]) {
    if (port == kNoValue) continue;
    const uint32_t rank = s.TypeOf(port).dims.count;
    if (rank == 0) out.Number(1);
    for (uint32_t axis = 0; axis < rank; ++axis) out.NumberOrUnknown(s.Size(port, axis));
  }
}

using enum Takes;
using enum Gives;
constexpr Reads kGraph = Reads::kAnything;

constexpr Fact kFacts[] = {
    {"is_graph_input", kOperand, kBool, kGraph,
     [](const Subject& s, Reading& out) { out.Bool(s.model.topology().is_graph_input(s.value)); }},
    {"is_graph_output", kOperand, kBool, kGraph,
     [](const Subject& s, Reading& out) { out.Bool(s.model.topology().is_graph_output(s.value)); }},
    {"producer_op", kOperand, kText, kGraph,
     [](const Subject& s, Reading& out) { out.Text(OpName(s.model, s.model[s.value].producer)); }},
    {"consumer_ops", kOperand, kText, kGraph, ConsumerOps},
    {"consumer_count", kOperand, kNumber, kGraph,
     [](const Subject& s, Reading& out) { out.Number(s.model.topology().consumers(s.value).size()); }},
    {"graph_index", kNode, kNumber, kGraph,
     [](const Subject& s, Reading& out) { out.Number(Index(s.model[s.node].graph)); }},
    {"graph_input_shapes", kNode, kNumber, kGraph, GraphShapes<&Graph::inputs>, Names::kAttribute},
    {"graph_output_shapes", kNode, kNumber, kGraph, GraphShapes<&Graph::outputs>, Names::kAttribute},
    {"graph_name", kNode, kText, kGraph, GraphName},
};

}  // namespace

std::span<const Fact> GraphFacts() { return kFacts; }

}  // namespace oplens
