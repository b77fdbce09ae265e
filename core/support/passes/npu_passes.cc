// Passes for the patterns that an NPU's compiler replaces by one op.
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

// SPACE_TO_BATCH_ND, a selected convolution and BATCH_TO_SPACE_ND are one dilated convolution, so the backend takes
// them all if it takes the convolution.
void AbsorbDilation(Analysis& analysis, RuleId rule) {
  const Model& model = analysis.report().model();
  const auto is_start = [&](OpId op) { return model[model[op].name] == "SPACE_TO_BATCH_ND"; };
  if (std::ranges::none_of(model.ops(), is_start)) return;
  for (const NodeId node : analysis.Selected(rule)) {
    if (analysis.report().verdict(node) != Verdict::kSupported) continue;
    const Chain before = FindChain(model, node, SoleSource, "SPACE_TO_BATCH_ND");
    const Chain after = FindChain(model, node, SoleReader, "BATCH_TO_SPACE_ND");
    if (before.empty() || after.empty()) continue;
    for (const NodeId absorbed : before) analysis.Accept(absorbed);
    for (const NodeId absorbed : after) analysis.Accept(absorbed);
  }
}

constexpr Pass kPasses[] = {{"absorb_dilation", AbsorbDilation}};

}  // namespace

std::span<const Pass> NpuPasses() { return kPasses; }

}  // namespace oplens
