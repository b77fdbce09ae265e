// Passes for what an NPU's compiler does once it has chosen its nodes: it fuses some, drops others, or gives up.
#include "core/ir/topology.h"
#include "core/support/analysis.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// The nodes on one side of a convolution, from it outwards.
using Chain = absl::InlinedVector<NodeId, 2>;

bool IsOp(const Model& model, NodeId node, std::initializer_list<string_view> names) {
  if (node == kNoNode || model.inputs(node).empty() || model.outputs(node).empty()) return false;
  if (model.inputs(node)[0] == kNoValue || model.outputs(node)[0] == kNoValue) return false;
  return std::ranges::count(names, model[model.op(node).name]) > 0;
}

std::vector<Dim> DimsOtherThanOne(const Model& model, ValueId value) {
  const std::span<const Dim> dims = model[model.type(value).dims];
  std::vector<Dim> kept;
  std::ranges::remove_copy(dims, std::back_inserter(kept), Dim::Number(1));
  return kept;
}

bool OnlyMovesOnes(const Model& model, NodeId node) {
  return IsOp(model, node, {"EXPAND_DIMS", "RESHAPE", "SQUEEZE"}) &&
         DimsOtherThanOne(model, model.inputs(node)[0]) == DimsOtherThanOne(model, model.outputs(node)[0]);
}

// The producer of the node's first input, if nothing else reads that.
NodeId SoleSource(const Model& model, NodeId node) {
  const std::span<const ValueId> inputs = model.inputs(node);
  if (inputs.empty() || inputs[0] == kNoValue || model.topology().consumers(inputs[0]).size() != 1) return kNoNode;
  return model[inputs[0]].producer;
}

// The consumer of the node's first output, if it has just one.
NodeId SoleReader(const Model& model, NodeId node) {
  const std::span<const ValueId> outputs = model.outputs(node);
  if (outputs.empty() || outputs[0] == kNoValue) return kNoNode;
  const std::span<const NodeId> consumers = model.topology().consumers(outputs[0]);
  return consumers.size() == 1 ? consumers[0] : kNoNode;
}

// Steps from `start` to an op named `end`, over at most one reshape. Empty if there is no such way.
Chain FindChain(const Model& model, NodeId start, NodeId (*step)(const Model&, NodeId), string_view end) {
  Chain chain = {step(model, start)};
  if (OnlyMovesOnes(model, chain[0])) chain.push_back(step(model, chain[0]));
  return IsOp(model, chain.back(), {end}) ? chain : Chain();
}

// The selected nodes that the backend takes.
std::vector<NodeId> SelectedAndTaken(Analysis& analysis, RuleId rule) {
  const SupportReport& report = analysis.report();
  const auto is_taken = [](const Outcome& outcome) { return outcome.verdict == Verdict::kSupported; };
  if (std::ranges::none_of(report.outcomes(), is_taken)) return {};
  std::vector<NodeId> nodes = analysis.Selected(rule);
  std::erase_if(nodes, [&](NodeId node) { return !is_taken(report.outcome(node)); });
  return nodes;
}

// SPACE_TO_BATCH_ND, a selected convolution and BATCH_TO_SPACE_ND are one dilated convolution, so the backend takes
// them all if it takes the convolution.
void AbsorbDilation(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  const auto is_start = [&](OpId op) { return model[model[op].name] == "SPACE_TO_BATCH_ND"; };
  if (std::ranges::none_of(model.ops(), is_start)) return;
  for (const NodeId node : SelectedAndTaken(analysis, rule)) {
    const Chain before = FindChain(model, node, SoleSource, "SPACE_TO_BATCH_ND");
    const Chain after = FindChain(model, node, SoleReader, "BATCH_TO_SPACE_ND");
    if (before.empty() || after.empty()) continue;
    for (const NodeId absorbed : before) analysis.Accept(absorbed);
    for (const NodeId absorbed : after) analysis.Accept(absorbed);
  }
}

// The backend reads only the first input of a selected node that it takes. What is computed just for the other inputs
// is then dropped, and so needs no fallback. Expects producers before their consumers.
void DropUnreadInputs(Analysis& analysis, RuleId rule) {
  const std::vector<NodeId> selected = SelectedAndTaken(analysis, rule);
  if (selected.empty()) return;
  const Model& model = analysis.report().model();
  std::vector<bool> is_read(model.value_count());
  const auto is_needed = [&](ValueId value) {
    if (value == kNoValue) return false;
    const Topology& topology = model.topology();
    return is_read[Index(value)] || topology.is_graph_output(value) || topology.consumers(value).empty();
  };
  for (const NodeId node : model.nodes() | std::views::reverse) {
    analysis.pacer().Tick();
    if (!model.outputs(node).empty() && std::ranges::none_of(model.outputs(node), is_needed)) {
      analysis.Accept(node);
      continue;
    }
    const size_t read = std::ranges::binary_search(selected, node) ? 1 : model.inputs(node).size();
    for (const ValueId input : model.inputs(node) | std::views::take(read)) {
      if (input != kNoValue) is_read[Index(input)] = true;
    }
  }
}

// For a limit that the backend meets only after it has taken a node. With "refuses", the failure reaches further.
void RefuseIfTaken(Analysis& analysis, RuleId rule) {
  const Verdict verdict = analysis.report().profile()[rule].otherwise;
  for (const NodeId node : SelectedAndTaken(analysis, rule)) analysis.Refuse(node, {rule, verdict});
}

constexpr Pass kPasses[] = {
    {"absorb_dilation", AbsorbDilation},
    {"drop_unread_inputs", DropUnreadInputs},
    {"refuse_if_taken", RefuseIfTaken},
};

}  // namespace

std::span<const Pass> NpuPasses() { return kPasses; }

}  // namespace oplens
