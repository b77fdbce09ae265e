#include "core/gate/firmware.h"

#include "core/arena/arena.h"
#include "core/gate/policy.h"

namespace oplens {

Measurement ArenaBytes(const Measurable& subject) {
  std::optional<uint64_t> largest;
  for (const SupportReport* report : subject.reports) {
    if (!HasArena(report->stack())) continue;
    const absl::StatusOr<TensorArena> arena = SizeArena(*report);
    if (!arena.ok()) return {Amount::AtLeast(largest.value_or(0)), std::string(arena.status().message())};
    largest = std::max(largest.value_or(0), arena->bytes[Index(Target::k32)]);
  }
  return {largest, "no backend that was named has one", " on a 32-bit target"};
}

std::vector<NodeId> NodesOutside(std::span<const std::string> patterns, const Model& model) {
  std::vector<bool> named;
  for (const OpId op : model.ops()) {
    named.push_back(std::ranges::any_of(patterns, [&](string_view it) { return NamesOp(it, model, model[op]); }));
  }
  std::vector<NodeId> nodes;
  for (const NodeId node : model.nodes()) {
    if (!named[Index(model[node].op)]) nodes.push_back(node);
  }
  return nodes;
}

}  // namespace oplens
