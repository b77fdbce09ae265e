// Rules that give nothing, and only say when a node's operands contradict each other.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void Broadcastable(Call& call) {
  const std::optional<Terms> a = call.Shape(0), b = call.Shape(1);
  if (!a || !b) return;
  CheckBroadcast(call, *a, *b);
  if (call.Has("keeps_rank") && b->size() > a->size()) {
    call.Misfit(faults::kOperandRank, call.Describe(1),
                ", which has more axes than it can apply to: ", call.Describe(0));
  }
}

// A scalar is spared, since runtimes differ on whether it has an axis 0.
void HasAxis(Call& call) {
  if (const std::optional<Terms> shape = call.Shape(); shape && !shape->empty()) {
    CheckedAxis(call, call.Scalar("axis"), shape->size());
  }
}

// The second operand has one item for the whole of the first, or one for each index along `axis`.
void PerAxis(Call& call) {
  const std::optional<Terms> data = call.Shape(0), items = call.Shape(1);
  if (!data || !items || items->size() != 1 || items->front() == 1 || call.Int("block_size") != 0) return;
  const std::optional<size_t> axis = ToAxis(call.Scalar("axis"), data->size());
  if (!axis || !Differ((*data)[*axis], items->front())) return;
  call.Misfit(faults::kOperandShapes, call.Describe(1), ", but ", call.Describe(0), ", whose axis ", *axis,
              " has the size ", (*data)[*axis].integer());
}

// The node hands its operands to a graph that has types of its own, and gets its results from it, or else `outputs`.
void Calls(Call& call) {
  const string_view name = call.NameOf("graph");
  const GraphId graph = call.Graph(name);
  if (graph == kNoGraph) return;
  const Graph& callee = call.model()[graph];
  const int64_t outputs = call.Int("outputs", static_cast<int64_t>(call.result_count()));
  if (callee.inputs.count == call.operand_count() && callee.outputs.count == outputs) return;
  call.Note(faults::kSubgraphPorts, name, " has ", callee.inputs.count, " inputs and ", callee.outputs.count,
            " outputs, but the node needs ", call.operand_count(), " and ", outputs);
}

constexpr NamedRule kRules[] = {
    {"calls", Calls}, {"broadcastable", Broadcastable}, {"has_axis", HasAxis}, {"per_axis", PerAxis}};

}  // namespace

std::span<const NamedRule> FitRules() { return kRules; }

}  // namespace oplens::inference
