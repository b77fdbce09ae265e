#include "core/lineage/fit.h"

namespace oplens::matching {
namespace {

struct Tally {
  uint32_t steps = 0;
  uint32_t fitting = 0;
  uint32_t named = 0;  // Of the fitting.
  uint32_t same_weight_count = 0, other_weight_count = 0;
  uint32_t same_weights = 0, other_weights = 0;
  uint32_t miswired = 0;
  uint32_t other_ops = 0;  // Of those linked by name.
  uint32_t other_size = 0;
};

// The steps of the entry points that compute something, or failing any, all that handle data.
std::vector<StepId> StepsThatCount(const Flow& flow) {
  absl::flat_hash_set<PartId> unused;
  for (const Flow::Root& root : flow.roots()) {
    if (!root.is_entry) unused.insert(root.part);
  }
  std::vector<StepId> steps;
  for (const bool counts_all : {false, true}) {
    for (const StepId step : flow.steps()) {
      if (flow.kind(step).is_port() || flow[step].is_inlined || unused.contains(flow[step].root)) continue;
      if (counts_all || (flow[step].role == Role::kData && !flow.kind(step).is_adapter())) steps.push_back(step);
    }
    if (!steps.empty()) break;
  }
  return steps;
}

// Whether the old steps of `step` follow those of `producer`, with nothing linked in between.
bool Follows(Matcher& matcher, StepId step, StepId producer) {
  Party& before = matcher.before;
  if (std::ranges::binary_search(before.flow.consumers(matcher.after.Partner(producer)), matcher.after.Partner(step)))
    return true;
  const auto is_producers = [&](StepId old_step) {
    size_t owners = 0;  // What many steps share is next to all of them.
    return before.AnyLinked(old_step, [&](StepId owner) { return owner == producer || ++owners > kManyNeighbours; });
  };
  const auto judge = [&](StepId old_step) {
    if (before.flow[old_step].role == Role::kFixed) return Walker::Verdict::kSkip;
    const bool is_passed = !before.IsLinked(old_step) || before.flow.kind(old_step).is_adapter();
    return is_passed ? Walker::Verdict::kGoOn : Walker::Verdict::kStop;
  };
  constexpr uint32_t kReach = 8;
  return matcher.after.AnyLinked(step, [&](StepId old_step) {
    return is_producers(old_step) || std::ranges::any_of(before.walker.Walk(old_step, Direction::kBack, kReach, judge),
                                                         is_producers, &Walker::Visit::step);
  });
}

bool IsWiredAlike(Matcher& matcher, StepId step) {
  constexpr size_t kMostOperands = 4;
  const std::span<const Operand> operands = matcher.after.flow.operands(step);
  bool has_linked_producer = false;
  for (const Operand& operand : operands.first(std::min(operands.size(), kMostOperands))) {
    if (operand.from == kNoStep || !matcher.after.IsLinked(operand.from)) continue;
    if (matcher.after.flow[operand.from].role == Role::kFixed) continue;
    if (Follows(matcher, step, operand.from)) return true;
    has_linked_producer = true;
  }
  return !has_linked_producer;
}

// False if the number of weights shows that the step is not its core.
bool CompareWeights(Matcher& matcher, StepId step, Tally& tally) {
  Traits &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const StepId core = matcher.after.Partner(step);
  const ValueId was = old_flow[core].weights, is = new_flow[step].weights;
  const uint64_t old_count = ElementsIn(old_flow.model(), was), new_count = ElementsIn(new_flow.model(), is);
  if (old_count == 0 || new_count == 0 || old_flow.kind(core).repacks_weights || new_flow.kind(step).repacks_weights) {
    return true;
  }
  ++(old_count == new_count ? tally.same_weight_count : tally.other_weight_count);
  if (old_count != new_count) return false;

  constexpr uint32_t kEnoughCompared = 8;
  constexpr uint64_t kMostCompared = 1 << 18;
  const bool is_comparable =
      tally.same_weights == 0 && tally.other_weights < kEnoughCompared && new_count <= kMostCompared &&
      old_flow.model().type(was).element == new_flow.model().type(is).element &&
      !matcher.after.AnyLinked(step, [&](StepId old_step) { return old_flow.kind(old_step).rescales; });
  if (is_comparable && old_flow.Fingerprint(core) != 0 && new_flow.Fingerprint(step) != 0) {
    ++(old_flow.Fingerprint(core) == new_flow.Fingerprint(step) ? tally.same_weights : tally.other_weights);
  }
  return true;
}

void Count(Matcher& matcher, StepId step, Tally& tally) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  ++tally.steps;
  const StepId core = matcher.after.Partner(step);
  if (core == kNoStep) return;
  if (!IsWiredAlike(matcher, step)) {
    ++tally.miswired;
    return;
  }
  const bool is_kin = old_flow.kind(core).kin == new_flow.kind(step).kin;
  bool is_named = false;
  matcher.after.ForEachLink(step, [&](const Party::Link& link) { is_named |= link.evidence <= Evidence::kName; });
  // One op in the place of another is what any two chains have, and so speaks against them. A regrouping that no
  // name confirms says nothing either way.
  const bool is_regrouped = matcher.after.HasSeveralLinks(step) || matcher.before.HasSeveralLinks(core);
  if (!is_kin && !(is_named && is_regrouped)) {
    tally.steps -= is_regrouped;
    tally.other_ops += is_named;
    return;
  }
  ++tally.fitting;
  tally.named += is_named;
  if (!is_kin) return;
  if (new_flow.kind(step).is_landmark() && !CompareWeights(matcher, step, tally)) {
    --tally.fitting;
    tally.named -= is_named;
  }
  if (tally.same_weight_count > 0) return;  // Otherwise sizes may differ by a batch or a resolution.
  const uint64_t old_size = ElementsIn(old_flow.model(), old_flow[core].result);
  const uint64_t new_size = ElementsIn(new_flow.model(), new_flow[step].result);
  tally.other_size += old_size != 0 && new_size != 0 && old_size != new_size;
}

// The share of the old steps that count, in the roots that have links, that are linked.
double ShareExplained(const Party& before) {
  absl::flat_hash_map<PartId, std::pair<uint32_t, uint32_t>> linked_and_all;
  for (const StepId step : StepsThatCount(before.flow)) {
    auto& [linked, all] = linked_and_all[before.flow[step].root];
    linked += before.IsLinked(step);
    ++all;
  }
  double best = 0;
  for (const auto& [root, counts] : linked_and_all) best = std::max(best, 1.0 * counts.first / counts.second);
  return best;
}

std::string Mismatch(const Matcher& matcher, const Tally& tally, double share) {
  if (tally.other_weight_count * 4 > tally.same_weight_count) return "their layers differ in size";
  if (tally.same_weight_count == 0 && tally.other_size * 2 > tally.fitting) return "their results differ in size";
  const bool is_named = tally.named * 2 > tally.fitting;
  // Another checkpoint of the same network has the same layers to blame, so it will do if the names all fit.
  constexpr double kLeastWithOtherWeights = 0.9;
  if (tally.other_weights > 0 && tally.same_weights == 0 && !(is_named && share >= kLeastWithOtherWeights))
    return "their weights differ";
  // Equal weights are nearly proof, names are a hint, and structure alone must account for both models.
  constexpr double kLeastWithWeights = 0.1, kLeastWithNames = 0.5, kLeastOtherwise = 0.8;
  const bool has_enough = tally.same_weights > 0 ? share > kLeastWithWeights
                          : is_named             ? share > kLeastWithNames
                                                 : std::min(share, ShareExplained(matcher.before)) >= kLeastOtherwise;
  return has_enough ? "" : "too few of their nodes correspond";
}

}  // namespace

Fit Fit::Measure(Matcher& matcher) {
  Tally tally;
  for (const StepId step : StepsThatCount(matcher.after.flow)) {
    matcher.Poll();
    Count(matcher, step, tally);
  }
  const double share = tally.steps == 0 ? 0 : 1.0 * tally.fitting / tally.steps;
  return {share, tally.miswired + tally.other_ops + tally.other_weight_count, Mismatch(matcher, tally, share)};
}

}  // namespace oplens::matching
