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
    {"graph_name", kNode, kText, kGraph, GraphName},
};

}  // namespace

std::span<const Fact> GraphFacts() { return kFacts; }

}  // namespace oplens
