#include "core/lineage/fit.h"

#include "core/lineage/weight_summary.h"

namespace oplens::matching {
namespace {

constexpr uint64_t kMostWeightsInFit = 1 << 18;

struct Tally {
  uint32_t steps = 0;
  uint32_t fitting = 0;
  uint32_t named = 0;  // Of the fitting.
  uint32_t same_weight_count = 0, other_weight_count = 0;
  uint32_t same_weights = 0, other_weights = 0;
  uint32_t compared_weights = 0, close_weights = 0;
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
  MatchSide& before = matcher.before;
  if (std::ranges::binary_search(before.flow.consumers(matcher.after.Partner(producer)), matcher.after.Partner(step)))
    return true;
  const auto is_producers = [&](StepId old_step) {
    size_t owners = 0;  // An old step that very many new ones share is taken to be the producer's too.
    return before.AnyLinked(old_step, [&](StepId owner) { return owner == producer || ++owners > kManyNeighbours; });
  };
  const auto judge = [&](StepId old_step) {
    if (before.flow[old_step].role == Role::kFixed) return NearbySearch::Advance::kSkip;
    const bool is_passed = !before.IsLinked(old_step) || before.flow.kind(old_step).is_adapter();
    return is_passed ? NearbySearch::Advance::kGoOn : NearbySearch::Advance::kStop;
  };
  constexpr uint32_t kReach = 8;
  return matcher.after.AnyLinked(step, [&](StepId old_step) {
    return is_producers(old_step) || std::ranges::any_of(before.walker.Walk(old_step, Direction::kBack, kReach, judge),
                                                         is_producers, &NearbySearch::Visit::step);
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
bool CompareWeights(Matcher& matcher, WeightComparer& comparer, StepId step, Tally& tally) {
  Traits &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const StepId core = matcher.after.Partner(step);
  const ValueId was = old_flow[core].weights, is = new_flow[step].weights;
  const uint64_t old_count = ElementsIn(old_flow.model(), was), new_count = ElementsIn(new_flow.model(), is);
  if (old_count == 0 || new_count == 0 || old_flow.kind(core).repacks_weights || new_flow.kind(step).repacks_weights) {
    return true;
  }
  ++(old_count == new_count ? tally.same_weight_count : tally.other_weight_count);
  if (old_count != new_count) return false;

  const auto rescales = [&](StepId old_step) { return old_flow.kind(old_step).rescales; };
  constexpr uint32_t kEnoughCompared = 8, kEnoughClose = 3;
  if (tally.same_weights > 0 || tally.compared_weights == kEnoughCompared || new_count > kMostWeightsInFit ||
      matcher.after.AnyLinked(step, rescales)) {
    return true;
  }
  ++tally.compared_weights;
  const Likeness likeness = comparer.Compare(was, is);
  tally.close_weights += likeness == Likeness::kClose;
  tally.same_weights += likeness == Likeness::kEqual || tally.close_weights == kEnoughClose;
  // A scale that found no link may have been folded in all the same.
  tally.other_weights +=
      likeness == Likeness::kDifferent && std::ranges::none_of(old_flow.consumers(core), [&](StepId next) {
        return rescales(next) && !matcher.before.IsLinked(next);
      });
  return true;
}

void Count(Matcher& matcher, WeightComparer& comparer, StepId step, Tally& tally) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  ++tally.steps;
  const StepId core = matcher.after.Partner(step);
  if (core == kNoStep) return;
  if (!IsWiredAlike(matcher, step)) {
    ++tally.miswired;
    return;
  }
  const bool is_same_group = old_flow.kind(core).group == new_flow.kind(step).group;
  bool is_named = false;
  matcher.after.ForEachLink(step, [&](const MatchSide::Link& link) { is_named |= link.evidence <= Evidence::kName; });
  // A Relu linked to a Tanh counts against the fit, since any two chains of ops can be linked so. A fusion or a
  // decomposition that no name confirms is not counted at all.
  const bool is_regrouped = matcher.after.HasSeveralLinks(step) || matcher.before.HasSeveralLinks(core);
  if (!is_same_group && !(is_named && is_regrouped)) {
    tally.steps -= is_regrouped;
    tally.other_ops += is_named;
    return;
  }
  ++tally.fitting;
  tally.named += is_named;
  if (!is_same_group) return;
  if (new_flow.kind(step).is_anchor() && !CompareWeights(matcher, comparer, step, tally)) {
    --tally.fitting;
    tally.named -= is_named;
  }
  if (tally.same_weight_count > 0) return;  // Otherwise sizes may differ by a batch or a resolution.
  const uint64_t old_size = ElementsIn(old_flow.model(), old_flow[core].result);
  const uint64_t new_size = ElementsIn(new_flow.model(), new_flow[step].result);
  tally.other_size += old_size != 0 && new_size != 0 && old_size != new_size;
}

// The share of the old steps that count, in the roots that have links, that are linked.
double ShareExplained(const MatchSide& before) {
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
  // Another checkpoint of the same network has the same layers, so different weights are accepted if the names all fit.
  constexpr double kLeastWithOtherWeights = 0.9;
  // One layer in many may differ because a distant scale was folded into it, such as a mean's divisor into the
  // classifier.
  const bool weights_differ = tally.other_weights > (tally.same_weight_count > 4 ? 1 : 0) && tally.same_weights == 0;
  if (weights_differ && !(is_named && share >= kLeastWithOtherWeights)) return "their weights differ";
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
  WeightComparer comparer(matcher.before.flow.model(), matcher.after.flow.model(), kMostWeightsInFit);
  for (const StepId step : StepsThatCount(matcher.after.flow)) {
    matcher.Poll();
    Count(matcher, comparer, step, tally);
  }
  const double share = tally.steps == 0 ? 0 : 1.0 * tally.fitting / tally.steps;
  return {share, tally.miswired + tally.other_ops + tally.other_weight_count, Mismatch(matcher, tally, share)};
}

}  // namespace oplens::matching
