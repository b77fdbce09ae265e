// What a runtime computes before the first run.
#include "core/ir/bodies.h"
#include "core/ir/topology.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

// Those of the selected nodes that read only constants, or the results of others of them. Empty if there is none.
std::vector<bool> FindFoldable(const Model& model, const std::vector<bool>& selected, bool any_inputs) {
  std::vector<bool> foldable;
  // A caller can feed an input that has a default, so that is no constant.
  const auto is_constant = [&](ValueId id) {
    if (id == kNoValue) return true;
    const Value& value = model[id];
    if (value.producer != kNoNode && !foldable.empty() && foldable[Index(value.producer)]) return true;
    return value.constant != kNoConstant && !value.is_variable && !model.topology().is_graph_input(id);
  };
  const auto can_fold = [&](NodeId node) {
    return selected[Index(node)] && !model.outputs(node).empty() &&
           (any_inputs || std::ranges::all_of(model.inputs(node), is_constant)) && BodiesOf(model, node).empty();
  };
  if (std::ranges::none_of(model.nodes(), can_fold)) return foldable;
  foldable.resize(model.node_count());
  for (const GraphId graph : model.graphs()) {
    for (const NodeId node : DependencyOrder(model, graph)) foldable[Index(node)] = can_fold(node);
  }
  return foldable;
}

// Only shapes, axes and the like have elements. No weights are read, so other results are known by their type alone.
ConstantId AddResult(ModelBuilder& builder, TypeId type, const KnownElements* elements) {
  if (!elements) return builder.AddConstant({.type = type, .file = kInModel, .encoding = Encoding::kOpaque});
  const size_t width = Info(builder.model()[type].element).bits / CHAR_BIT;
  std::string bytes;
  const auto append = [&](auto number) { bytes.append(reinterpret_cast<const char*>(&number), width); };
  std::ranges::for_each(elements->integers, append);
  for (const double real : elements->reals) width == sizeof(float) ? append(static_cast<float>(real)) : append(real);
  return builder.AddConstant({builder.AddBytes(bytes), type, kInModel});
}

}  // namespace

void FoldConstants(Rewriter& rewriter, const Rewrite& rewrite) {
  const std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  const std::vector<bool> foldable = FindFoldable(rewriter.model(), selected, rewrite.any_inputs);
  if (foldable.empty()) return;
  const auto only_states_a_constant = [&](NodeId node) {
    const Model& model = rewriter.model();
    const auto has_data = [&](ValueId output) { return output == kNoValue || model[output].constant != kNoConstant; };
    return !foldable[Index(node)] || std::ranges::all_of(model.outputs(node), has_data);
  };
  const bool computes = !std::ranges::all_of(rewriter.model().nodes(), only_states_a_constant);
  const KnownValues known = computes ? rewriter.Compute(foldable) : KnownValues();
  rewriter.Rebuild([&](NodeId node) {
    if (!foldable[Index(node)]) return rewriter.Keep(node);
    ModelBuilder& builder = rewriter.builder();
    for (const ValueId output : rewriter.model().outputs(node)) {
      if (output == kNoValue || builder[output].constant != kNoConstant) continue;
      const auto elements = known.find(output);
      builder[output].constant =
          AddResult(builder, builder[output].type, elements == known.end() ? nullptr : &elements->second);
    }
  });
}

std::vector<bool> MarkFolds(JudgedGraph& graph, WorkMeter& meter) {
  std::vector<bool> is_taken;
  if (std::ranges::all_of(*graph.plans, [](const OpPlan& plan) { return plan.folds.empty(); })) return is_taken;
  const Model& model = *graph.model;
  struct Marks {
    uint8_t bits = 0;
    bool is_taken = false;
  };
  FingerprintCache<Marks> cache(graph, meter);
  const auto is_folded = [&](ValueId value) { return value != kNoValue && graph.folds[Index(value)] != 0; };
  for (const NodeId node : model.nodes()) {
    if (graph.plan(node).folds.empty()) continue;
    const auto mark = [&](Evaluator& evaluator) {
      Marks marks;
      for (const Fold* fold : graph.plan(node).folds) {
        if (evaluator.When(fold->when) != Truth::kTrue) continue;
        marks.bits |= fold->bit;
        marks.is_taken |= fold->taken;
      }
      return marks;
    };
    // The fingerprints were taken before anything was folded.
    const bool is_as_before = graph.folds.empty() || (std::ranges::none_of(model.inputs(node), is_folded) &&
                                                      std::ranges::none_of(model.outputs(node), is_folded));
    const Marks marks = is_as_before ? cache.Of(node, mark) : cache.Afresh(node, mark);
    if (marks.is_taken) {
      is_taken.resize(model.node_count());
      is_taken[Index(node)] = true;
    }
    if (marks.bits == 0) continue;
    graph.folds.resize(model.value_count());
    for (const ValueId output : model.outputs(node)) {
      if (output != kNoValue) graph.folds[Index(output)] = marks.bits;
    }
  }
  if (!graph.folds.empty()) graph.fingerprint_table = std::make_shared<std::optional<Fingerprints>>();
  return is_taken;
}

}  // namespace oplens
