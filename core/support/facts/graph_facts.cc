// Facts of a node's surroundings.
#include <absl/strings/match.h>

#include "core/ir/topology.h"
#include "core/support/facts/fact.h"
#include "core/support/facts/neighbours.h"

namespace oplens {
namespace {

string_view OpName(const Model& model, NodeId node) { return node == kNoNode ? "" : model[model.op(node).name]; }

void ConsumerOps(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const NodeId consumer : s.model.topology().consumers(s.value)) out.Text(OpName(s.model, consumer));
}

template <Neighbours (*Find)(const Subject&)>
void NeighbourOps(const Subject& s, Reading& out) {
  out.is_list = true;
  for (const NodeId node : Find(s)) out.Text(OpName(s.model, node));
}

string_view GraphName(const Subject& s) { return s.model[s.model[s.model[s.node].graph].name]; }

// For a node whose first input is a variable's handle: the tensor that the first such node writes to it or reads.
ValueId FirstAccess(const Subject& s) {
  if (s.Input(0) == kNoValue) return kNoValue;
  Subject first = s;
  first.node = s.model.topology().consumers(s.Input(0)).front();
  return first.Input(1) != kNoValue ? first.Input(1) : first.Output(0);
}

void FirstAccessType(const Subject& s, Reading& out) {
  const ValueId first = FirstAccess(s);
  if (first != kNoValue) out.Text(Info(s.TypeOf(first).element).name);
}

void HasTypeOfFirstAccess(const Subject& s, Reading& out) {
  const ValueId first = FirstAccess(s);
  if (first != kNoValue) out.Bool(s.TypeIdOf(first) == s.TypeIdOf(s.value));
}

// Does not apply unless both have scales.
void HasQuantizationOfFirstAccess(const Subject& s, Reading& out) {
  const Quantization* own = s.Affine(s.value);
  const Quantization* first = s.Affine(FirstAccess(s));
  if (!own || !first) return;
  out.Bool(std::ranges::equal(s.model[own->scales], s.model[first->scales]) &&
           std::ranges::equal(s.model[own->zero_points], s.model[first->zero_points]));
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
    {"graph_name", kNode, kText, kGraph, [](const Subject& s, Reading& out) { out.Text(GraphName(s)); }},
    {"graph_name_starts_with", kNode, kBool, kGraph,
     [](const Subject& s, Reading& out) { out.Bool(absl::StartsWith(GraphName(s), s.name)); }, Names::kAnything},
    {"graph_count", kNode, kNumber, Reads::kTypes,
     [](const Subject& s, Reading& out) { out.Number(s.model.graph_count()); }},
    {"sole_source_ops", kNode, kText, kGraph, NeighbourOps<SoleSource>},
    {"sole_reader_ops", kNode, kText, kGraph, NeighbourOps<SoleReader>},
    {"first_access_type", kNode, kElementType, kGraph, FirstAccessType},
    {"has_type_of_first_access", kOperand, kBool, kGraph, HasTypeOfFirstAccess},
    {"has_quantization_of_first_access", kOperand, kBool, kGraph, HasQuantizationOfFirstAccess},
};

}  // namespace

std::span<const Fact> GraphFacts() { return kFacts; }

}  // namespace oplens
