// Facts of a node's surroundings.
#include <absl/container/flat_hash_map.h>

#include "core/ir/topology.h"
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

// Makes a fact of a function of the whole model. A question has none.
template <void (*Measure)(const Subject&, ValueId, Reading&),
          const Subject& (NodeView::*View)() = &NodeView::Everything>
void InModel(const Query& q, Reading& out) {
  const Subject& subject = (q.node.*View)();
  if (!subject.is_question) Measure(subject, q.of, out);
}

string_view OpName(const Model& model, NodeId node) { return node == kNoNode ? "" : model[model.op(node).name]; }

void IsGraphInput(const Subject& s, ValueId of, Reading& out) { out.Bool(s.model.topology().is_graph_input(of)); }
void IsGraphOutput(const Subject& s, ValueId of, Reading& out) { out.Bool(s.model.topology().is_graph_output(of)); }
void ProducerOp(const Subject& s, ValueId of, Reading& out) { out.Text(OpName(s.model, s.model[of].producer)); }
void GraphIndex(const Subject& s, ValueId, Reading& out) { out.Number(Index(s.model[s.node].graph)); }
void GraphCount(const Subject& s, ValueId, Reading& out) { out.Number(s.model.graph_count()); }

void ConsumerCount(const Query& q, Reading& out) {
  const Subject& s = q.node.Fingerprinted();
  if (s.is_question) return;
  const size_t count = s.model.topology().consumers(q.of).size();
  if (count >= kManyConsumers || s.model[q.of].producer != s.node) q.node.Everything();
  out.Number(count);
}

void Name(const Query& q, Reading& out) {
  const Subject& s = q.of == kNoValue ? q.node.OwnGraph() : q.node.Everything();
  if (!s.is_question) out.Text(s.model[q.of == kNoValue ? s.model[s.model[s.node].graph].name : s.model[q.of].name]);
}

void ConsumerOps(const Subject& s, ValueId of, Reading& out) {
  out.is_list = true;
  for (const NodeId consumer : s.model.topology().consumers(of)) out.Text(OpName(s.model, consumer));
}

// Whether two of them have one name. Without a name, they clash only if their types differ.
bool NamesClash(const Model& model, std::span<const ValueId> values) {
  absl::flat_hash_map<string_view, ValueId> firsts;
  return std::ranges::any_of(values, [&](ValueId id) {
    if (id == kNoValue) return false;
    const auto [first, is_new] = firsts.try_emplace(model[model[id].name], id);
    return first->first.empty() ? model[first->second].type != model[id].type : first->second != id;
  });
}

// Without signatures, a runtime makes one that is keyed by the names of the main graph's inputs and outputs.
void PartialSignatures(const Subject& s, ValueId, Reading& out) {
  const Model& model = s.model;
  out.is_list = !model.metadata().signatures.empty();
  for (const Signature& signature : model.metadata().signatures) {
    const Graph& graph = model[signature.graph];
    if (signature.inputs.size() != graph.inputs.count || signature.outputs.size() != graph.outputs.count) {
      out.Text(signature.name);
    }
  }
  const Graph& main = model[kMainGraph];
  if (out.is_list || !(NamesClash(model, model[main.inputs]) || NamesClash(model, model[main.outputs]))) return;
  out.is_list = true;
  out.Text("the default one");
}

void IsSameTensor(const Query& q, Reading& out) {
  if (!q.node.Everything().is_question) out.Bool(q.of == q.with);
}

using enum Takes;
using enum Gives;
constexpr Fact kGraphTable[] = {
    {"is_graph_input", kOperand, kBool, InModel<IsGraphInput, &NodeView::Fingerprinted>,
     "{of} is an input of the graph|{of} is no input of the graph"},
    {"is_graph_output", kOperand, kBool, InModel<IsGraphOutput, &NodeView::Fingerprinted>,
     "{of} is an output of the graph|{of} is no output of the graph"},
    {"is_same_tensor", kTwoOperands, kBool, IsSameTensor, "{of} is also {with}|{of} is not {with}"},
    {"producer_op", kOperand, kText, InModel<ProducerOp>, "the op that computes {of}"},
    {"consumer_ops", kOperand, kTexts, InModel<ConsumerOps>, "the op{s} reading {of}"},
    {"consumer_count", kOperand, kNumber, ConsumerCount,
     "the number of nodes that read {of}|{of} is read by {value} node{s}"},
    {"partial_signatures", kNode, kTexts, InModel<PartialSignatures>, "the signature{s} that differ from their graphs"},
    {"graph_index", kNode, kNumber, InModel<GraphIndex, &NodeView::OwnGraph>,
     "the number of its graph|it is in graph {value}"},
    {"graph_count", kNode, kNumber, InModel<GraphCount, &NodeView::Fingerprinted>,
     "the number of graphs|the model has {value} graph{s}"},
    {"name", kOperandOrNode, kText, Name, "the name of {of}"},
};

}  // namespace

constexpr std::span<const Fact> kGraphFacts = kGraphTable;

}  // namespace oplens
