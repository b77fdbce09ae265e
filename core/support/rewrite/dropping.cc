// Rewrites that only take nodes or edges away.
#include "core/ir/topology.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// The nodes that lead to a graph's output, or that have an effect which no edge shows.
std::vector<bool> FindNeeded(const Model& model, absl::FunctionRef<bool(NodeId)> must_stay) {
  std::vector<bool> is_needed(model.node_count());
  std::vector<NodeId> pending;
  const auto need = [&](NodeId node) {
    if (node == kNoNode || is_needed[Index(node)]) return;
    is_needed[Index(node)] = true;
    pending.push_back(node);
  };
  const auto need_producers = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) need(value == kNoValue ? kNoNode : model[value].producer);
  };
  for (const GraphId graph : model.graphs()) need_producers(model[model[graph].outputs]);
  for (const NodeId node : model.nodes()) {
    // No edge leads to a node that writes a tensor after its producer.
    const auto overwrites = [&](ValueId output) { return output != kNoValue && model[output].producer != node; };
    if (must_stay(node) || model.outputs(node).empty() || std::ranges::any_of(model.outputs(node), overwrites)) {
      need(node);
    }
  }
  while (!pending.empty()) {
    const NodeId node = pending.back();
    pending.pop_back();
    need_producers(model.inputs(node));
    if (model.graph_count() > 1) need_producers(model.topology().captures(node));
    std::ranges::for_each(model[model[node].control_inputs], need);
  }
  return is_needed;
}

void KeepNeeded(Rewriter& rewriter, absl::FunctionRef<bool(NodeId)> must_stay) {
  rewriter.meter().Tick(rewriter.model().node_count());
  const std::vector<bool> is_needed = FindNeeded(rewriter.model(), must_stay);
  if (std::ranges::count(is_needed, false) == 0) return;
  rewriter.Rebuild([&](NodeId node) {
    if (is_needed[Index(node)]) rewriter.Keep(node);
  });
}

}  // namespace

void DropUnused(Rewriter& rewriter, const Rewrite& rewrite) {
  const std::vector<bool> selected = rewriter.Select(rewrite, NodeState::kRefused);
  if (!selected.empty()) KeepNeeded(rewriter, [&](NodeId node) { return !selected[Index(node)]; });
}

void DropInputs(Rewriter& rewriter, const Rewrite& rewrite) {
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  rewriter.Rebuild([&](NodeId id) {
    Node node = rewriter.model()[id];
    if (selected[Index(id)]) node.inputs.count = std::min(node.inputs.count, 1U);
    rewriter.Keep(id, node);
  });
  KeepNeeded(rewriter, [](NodeId) { return false; });
}

void Bypass(Rewriter& rewriter, const Rewrite& rewrite) {
  std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  const Model& before = rewriter.model();
  const auto is_used = [&](ValueId value) {
    return value != kNoValue &&
           (!before.topology().consumers(value).empty() || before.topology().is_graph_output(value));
  };
  for (const NodeId node : before.nodes()) {
    if (!selected[Index(node)]) continue;
    selected[Index(node)] = !before.inputs(node).empty() && before.inputs(node)[0] != kNoValue &&
                            !before.outputs(node).empty() &&
                            std::ranges::none_of(before.outputs(node).subspan(1), is_used);
  }
  rewriter.Rebuild([&](NodeId node) {
    if (!selected[Index(node)]) return rewriter.Keep(node);
    rewriter.Redirect(rewriter.model().outputs(node)[0], rewriter.model().inputs(node)[0]);
  });
}

}  // namespace oplens
