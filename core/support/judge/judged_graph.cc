#include "core/support/judge/judged_graph.h"

#include "core/support/facts/signature.h"

namespace oplens {

SignatureTable::SignatureTable(const Model& model, std::span<const uint8_t> folds) {
  Signatures signatures(model);
  of_node.reserve(model.node_count());
  for (const NodeId node : model.nodes()) {
    of_node.push_back(signatures.Of(node, folds).value_or(kNoSignature));
    if (of_node.back() == is_quantized.size()) is_quantized.push_back(signatures.has_quantization());
  }
}

Subject JudgedGraph::SubjectOf(NodeId node) const {
  return {.model = *model, .profile = *profile, .node = node, .folds = folds, .is_question = is_question};
}

const SignatureTable& JudgedGraph::signatures() const {
  return *signature_table ? **signature_table : signature_table->emplace(*model, folds);
}

std::vector<NodeId> Select(const JudgedGraph& graph, const Selector& selector, WorkMeter& meter) {
  const Model& model = *graph.model;
  std::vector<uint8_t> has_op;
  for (const OpId op : model.ops()) has_op.push_back((*graph.plans)[op].IsIn(selector));
  std::vector<NodeId> nodes;
  if (std::ranges::count(has_op, true) == 0) return nodes;
  meter.Tick(model.node_count());
  SignatureCache<Truth> cache(graph, meter);
  const auto test = [&](Evaluator& evaluator) { return evaluator.When(selector.when); };
  for (const NodeId node : model.nodes()) {
    if (has_op[Index(model[node].op)] && (selector.when.empty() || cache.Of(node, test) == Truth::kTrue)) {
      nodes.push_back(node);
    }
  }
  return nodes;
}

}  // namespace oplens
