#include "core/diff/pairing.h"

#include "core/diff/pair_steps.h"

namespace oplens {

absl::StatusOr<Pairing> Pairing::Find(const Model& old_model, const Model& new_model, const Interrupt& interrupt) {
  using namespace matching;
  return CatchStatus([&]() -> absl::StatusOr<Pairing> {
    Traits old_flow(old_model, Flow::Calls::kKept), new_flow(new_model, Flow::Calls::kKept);
    return Pairing(*PairSteps(old_flow, new_flow, interrupt));
  });
}

Pairing::Pairing(const matching::Matcher& matcher)
    : old_of_(matcher.after.flow.model().node_count(), kNoNode),
      new_of_(matcher.before.flow.model().node_count(), kNoNode) {
  for (const matching::StepId step : matcher.after.flow.steps()) {
    if (!matcher.after.IsLinked(step)) continue;
    const NodeId old_node = matcher.before.flow[matcher.after.Partner(step)].node;
    const NodeId new_node = matcher.after.flow[step].node;
    if (old_node == kNoNode || new_node == kNoNode) continue;
    old_of_[Index(new_node)] = old_node;
    new_of_[Index(old_node)] = new_node;
  }
}

}  // namespace oplens
