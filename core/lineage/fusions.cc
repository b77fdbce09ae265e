#include "core/lineage/fusions.h"

namespace oplens::matching {
namespace {

// If a new step has the same op, options and constants as its old one, nothing was fused into it.
bool IsUnchanged(Matcher& matcher, StepId step) {
  Traits &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const StepId core = matcher.after.Partner(step);
  return old_flow.Label(core) == new_flow.Label(step) && old_flow.Sample(core) == new_flow.Sample(step);
}

StepId SoleDataConsumer(const Flow& flow, StepId step) {
  StepId sole = kNoStep;
  for (const StepId consumer : flow.consumers(step)) {
    if (flow[consumer].role != Role::kData || flow[consumer].is_inlined) continue;
    if (sole != kNoStep) return kNoStep;
    sole = consumer;
  }
  return sole;
}

// Whether the step has a bias, or else none of its consumers can have taken one in.
bool MayHaveTakenBias(const Matcher& matcher, StepId step) {
  const Flow& flow = matcher.after.flow;
  const auto is_given = [](const Operand& operand) { return operand.value != kNoValue; };
  if (std::ranges::count_if(flow.operands(step), is_given) > 2) return true;
  return std::ranges::all_of(flow.consumers(step), [&](StepId consumer) {
    const StepId core = matcher.after.Partner(consumer);
    return core == kNoStep ? flow.kind(consumer).is_adapter()
                           : matcher.before.flow.kind(core).group == flow.kind(consumer).group;
  });
}

// A reshape that the new model has right after the step. A converter moves a bias across it.
bool IsKeptReshape(const Matcher& matcher, StepId old_step, StepId step) {
  const Flow& flow = matcher.after.flow;
  return matcher.before.flow.kind(old_step).only_reshapes && flow.kind(step).is_anchor() &&
         matcher.before.Partner(old_step) == SoleDataConsumer(flow, step);
}

bool CanFollow(const Matcher& matcher, StepId follower, StepId step) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const OpKind &kind = old_flow.kind(follower), &taker = new_flow.kind(step);
  if (old_flow[follower].data_operands > 1) {  // A residual sum, which gives the step another operand.
    return kind.folds_into_producer && taker.is_anchor() &&
           new_flow[step].data_operands > old_flow[matcher.after.Partner(step)].data_operands;
  }
  if (kind.family == Family::kConversion) return kind.folds_into_producer;
  if (kind.fuses_as_activation) return !taker.is_adapter() && taker.family != Family::kActivation;
  if (!kind.folds_into_producer) return false;
  return taker.is_anchor() ? kind.rescales || MayHaveTakenBias(matcher, step) : taker.folds_into_producer;
}

void AbsorbFollowersOf(Matcher& matcher, StepId step) {
  const Flow& old_flow = matcher.before.flow;
  StepId last{};
  matcher.after.ForEachLink(step, [&](const MatchSide::Link& link) { last = std::max(last, link.other); });
  std::vector<StepId> passed;  // These are linked only if a step beyond them is.
  constexpr size_t kMostPassed = 4;
  bool has_crossed = false;
  for (bool is_activated = old_flow.kind(last).fuses_as_activation; passed.size() < kMostPassed;) {
    last = SoleDataConsumer(old_flow, last);
    if (last == kNoStep) return;
    if (matcher.before.IsLinked(last)) {
      if (std::exchange(has_crossed, true) || !IsKeptReshape(matcher, last, step)) return;
      continue;
    }
    const OpKind& kind = old_flow.kind(last);
    passed.push_back(last);
    if (kind.family == Family::kIdentity || kind.only_reshapes) continue;
    if (is_activated && kind.family != Family::kConversion) return;
    if (!CanFollow(matcher, last, step) || IsUnchanged(matcher, step)) return;
    for (const StepId follower : std::exchange(passed, {})) matcher.Link(follower, step, Evidence::kStructure);
    is_activated |= kind.fuses_as_activation;
  }
}

// By step: whether an unlinked step feeds it. A padding or dequantization may have been fused into that one instead.
std::vector<bool> FindUnexplainedOperands(const MatchSide& side) {
  const Flow& flow = side.flow;
  std::vector<bool> has_one(flow.size());
  for (const StepId step : flow.steps()) {
    if (side.IsLinked(step) || flow[step].role != Role::kData) continue;
    if (flow.kind(step).is_adapter() || flow.kind(step).is_port()) continue;
    for (const StepId consumer : flow.consumers(step)) has_one[Index(consumer)] = true;
  }
  return has_one;
}

bool CanLead(Matcher& matcher, StepId leader, StepId step, bool has_unexplained_operand) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const StepId core = matcher.after.Partner(step);
  const OpKind &kind = old_flow.kind(leader), &taker = new_flow.kind(step);
  if (kind.family == Family::kIdentity) return true;  // Only to reach what is behind it.
  if (taker.is_port() || taker.family == Family::kIdentity || new_flow[step].role != Role::kData) return false;
  if (has_unexplained_operand) return false;
  // One op for a whole pattern, such as GELU, rather than a piece of one.
  if (taker.group != old_flow.kind(core).group) return !matcher.before.HasSeveralLinks(core);
  if (kind.is_anchor()) return false;
  if (kind.only_reshapes && taker.only_reshapes) return true;
  if (kind.fuses_as_activation && taker.family == Family::kConversion)
    return true;  // A quantized result's range clamps it, so a Relu can vanish without a trace.
  if (IsUnchanged(matcher, step)) return false;
  if (kind.family == Family::kConversion || kind.family == taker.family) return true;
  if (taker.family == Family::kPooling) return kind.splits_off_consumer;
  const bool has_weights = new_flow[step].weights != kNoValue;
  return taker.is_anchor() && (kind.is_adapter() || kind.rescales || (kind.folds_into_producer && has_weights));
}

}  // namespace

void AbsorbFollowers(Matcher& matcher, const Mentions* mentions) {
  const Flow& flow = matcher.after.flow;
  for (const StepId step : flow.steps()) {
    if (!matcher.after.IsLinked(step) || flow[step].role != Role::kData || flow.kind(step).is_port()) continue;
    const bool keeps_result =
        mentions && !mentions->Of(step).empty() && mentions->Of(step)[0].how == Mentions::How::kResult;
    if (!keeps_result) AbsorbFollowersOf(matcher, step);
  }
}

void AbsorbLeaders(Matcher& matcher) {
  const Flow& flow = matcher.before.flow;
  // A long chain that leads to many steps would otherwise cost the product of the two.
  constexpr int64_t kTriesPerStep = 16;
  int64_t tries = kTriesPerStep * (int64_t{flow.size()} + matcher.after.flow.size());
  const std::vector<bool> has_unexplained_operand = FindUnexplainedOperands(matcher.after);
  std::vector<StepId> takers;
  for (const StepId leader : flow.steps() | std::views::reverse) {
    if (matcher.before.IsLinked(leader) || flow[leader].role != Role::kData) continue;
    if (flow.kind(leader).is_port() || flow[leader].is_inlined) continue;
    takers.clear();
    for (const StepId consumer : flow.consumers(leader)) {
      if (flow[consumer].role != Role::kData) continue;
      matcher.before.ForEachLink(consumer, [&](const MatchSide::Link& link) { takers.push_back(link.other); });
    }
    tries -= std::ssize(takers);
    if (tries < 0) return;
    std::ranges::sort(takers);  // So that a repeat follows its first, and Link drops it.
    for (const StepId step : takers) {
      if (CanLead(matcher, leader, step, has_unexplained_operand[Index(step)]))
        matcher.Link(leader, step, Evidence::kStructure);
    }
  }
}

}  // namespace oplens::matching
