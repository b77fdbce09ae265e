// A runtime that has no kernel for a type may run the node in another, between casts.
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {

void InsertCasts(Rewriter& rewriter, const Rewrite& rewrite) {
  std::vector<bool> selected = rewriter.Select(rewrite);
  if (selected.empty()) return;
  const Model& before = rewriter.model();
  const auto is_cast = [&](ValueId value) { return value != kNoValue && before.type(value).element == rewrite.from; };
  for (const NodeId node : before.nodes()) {
    if (selected[Index(node)]) selected[Index(node)] = std::ranges::any_of(before.inputs(node), is_cast);
  }
  if (std::ranges::count(selected, true) == 0) return;
  // The cast of each value, so that neighbours which are both cast need none between them.
  absl::flat_hash_map<std::pair<GraphId, ValueId>, ValueId> casts;
  rewriter.Rebuild([&](NodeId id) {
    if (!selected[Index(id)]) return rewriter.Keep(id);
    const Model& model = rewriter.model();
    ModelBuilder& builder = rewriter.builder();
    Node node = model[id];
    const auto add_cast = [&](ValueId from, ValueId to) {
      rewriter.Add({.op = rewriter.OpNamed(rewrite.into),
                    .name = node.name,
                    .graph = node.graph,
                    .origin = node.origin,
                    .inputs = builder.AddOperands({&from, 1}),
                    .outputs = builder.AddOperands({&to, 1})},
                   id);
    };
    const auto retyped = [&](TypeId old) { return rewriter.WithElement(old, rewrite.to); };
    // Returns the operands that had to be cast, each with its new value.
    const auto cast = [&](Slice<ValueId>& operands) {
      std::vector<std::pair<ValueId, ValueId>> made;
      std::vector<ValueId> values(model[operands].begin(), model[operands].end());
      for (ValueId& value : values) {
        if (value == kNoValue || model.type(value).element != rewrite.from) continue;
        const auto [entry, is_new] = casts.try_emplace({node.graph, value});
        if (is_new) {
          Value like = model[value];
          like = {like.name, retyped(like.type), retyped(like.initial_type), node.graph};
          made.emplace_back(value, entry->second = builder.AddValue(like));
        }
        value = entry->second;
      }
      operands = builder.AddOperands(values);
      return made;
    };
    for (const auto& [input, widened] : cast(node.inputs)) add_cast(input, widened);
    const auto results = cast(node.outputs);
    rewriter.Keep(id, node);
    for (const auto& [output, widened] : results) add_cast(widened, output);
  });
}

}  // namespace oplens
