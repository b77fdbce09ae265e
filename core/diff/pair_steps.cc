#include "core/diff/pair_steps.h"

#include "core/lineage/keys.h"

namespace oplens::matching {
namespace {

// The labels along the way to a step and on from it, which tell it from its like in a repeated block.
uint64_t BySurroundings(MatchSide& side, const Candidate& candidate) {
  constexpr int kLength = 3;
  Traits& flow = side.flow;
  uint64_t hash = ByContent(side, candidate);
  StepId earlier = candidate.step, later = candidate.step;
  for (int i = 0; i < kLength; ++i) {
    const std::span<const Operand> operands = flow.operands(earlier);
    if (operands.empty() || operands[0].from == kNoStep || flow.consumers(later).empty()) return 0;
    earlier = operands[0].from;
    later = flow.consumers(later)[0];
    hash = StableHash(hash, flow.Label(earlier), flow.Label(later));
  }
  return hash;
}

// The same producers and consumers, whatever the op.
uint64_t ByPlace(MatchSide& side, const Candidate& candidate) {
  const uint64_t wiring = side.flow[candidate.step].node == kNoNode ? 0 : ByWiring(side, candidate);
  if (wiring == 0) return 0;
  uint64_t consumers = 0;
  for (const StepId consumer : side.flow.consumers(candidate.step)) {
    if (side.IsLinked(consumer)) consumers += StableHash(side.PairId(consumer));
  }
  return consumers == 0 ? 0 : StableHash(wiring, consumers);
}

// For the steps that no edge leads to.
uint64_t ByContentIfSource(MatchSide& side, const Candidate& candidate) {
  const bool is_source = std::ranges::all_of(side.flow.operands(candidate.step),
                                             [](const Operand& operand) { return operand.from == kNoStep; });
  const auto is_linked = [&](StepId consumer) { return side.IsLinked(consumer); };
  return is_source && std::ranges::none_of(side.flow.consumers(candidate.step), is_linked) ? ByContent(side, candidate)
                                                                                           : 0;
}

uint64_t ByNodeName(MatchSide& side, const Candidate& candidate) {
  return side.flow[candidate.step].node == kNoNode ? 0 : ByName(side, candidate);
}

using enum Direction;
constexpr Key kTies[] = {ByFuture, BySample, ByName, BySlot};
constexpr Key kAllTies[] = {ByLabel, ByFuture, BySample, ByName, BySlot, kInFileOrder};
constexpr uint32_t kLongGap = 16;

// The first rules link only steps that are alike and have like neighbours, so that they run up to each edit from both
// ends and stop there. The others step over edits.
constexpr size_t kSureRules = 5;
constexpr MatchRule kRules[] = {
    {kForward, Both<ByWiring, ByContent>, kTies},
    {kBack, Both<BySlot, ByContent>},
    {kForward, Both<BySample, ByLabel>, kTies, 1},
    {kForward, Both<ByWiring, ByLabel>, kTies},
    {kBack, Both<BySlot, ByLabel>},
    {kForward, ByContent, kTies, 1},
    {kBack, ByContent, kTies, 1},
    {kBack, Both<BySlot, ByOp>},
    {kForward, Both<ByWiring, ByOp>, kAllTies},
    {kForward, ByContent, kTies, kLongGap},
    {kBack, ByContent, kTies, kLongGap},
    {kForward, ByOp, kAllTies, kLongGap},
    {kBack, ByOp, kAllTies, kLongGap},
    {kForward, ByPlace, kAllTies},
};

// Whether the two have the same ops, wired alike and in the same order, as after training or when nothing changed.
bool HaveOneShape(Traits& old_flow, Traits& new_flow) {
  return old_flow.size() == new_flow.size() && std::ranges::all_of(new_flow.steps(), [&](StepId step) {
           return std::ranges::equal(old_flow.operands(step), new_flow.operands(step), {}, &Operand::from,
                                     &Operand::from) &&
                  old_flow.Label(step) == new_flow.Label(step);
         });
}

bool IsComplete(const Matcher& matcher) {
  return matcher.link_count() >= std::min(matcher.before.flow.size(), matcher.after.flow.size());
}

void LinkAll(Matcher& matcher, bool names_first) {
  const auto seed = [&](Key key, std::span<const Key> ties, Evidence evidence, std::span<const MatchRule> rules) {
    if (IsComplete(matcher)) return;
    matcher.LinkEverywhere(key, ties, evidence);
    if (!rules.empty()) matcher.Spread(rules);
  };
  const std::span<const MatchRule> sure = std::span(kRules).first(kSureRules);
  matcher.LinkRoots(false);
  if (names_first) seed(Both<ByNodeName, ByContent>, {}, Evidence::kName, {});
  seed(ByWeights, {}, Evidence::kWeights, {});
  if (names_first) seed(Both<ByNodeName, ByOp>, {}, Evidence::kName, {});
  matcher.Spread(sure);
  matcher.LinkRoots(true);
  seed(BySurroundings, {}, Evidence::kStructure, kRules);
  if (names_first) seed(ByNodeName, {}, Evidence::kName, kRules);
  seed(ByContentIfSource, kAllTies, Evidence::kStructure, kRules);
}

// Roughly how many lines the diff would have.
size_t CountDifferences(Matcher& matcher) {
  Traits &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  size_t count = old_flow.size() + new_flow.size() - 2 * size_t{matcher.link_count()};
  for (const StepId step : new_flow.steps()) {
    const StepId old_step = matcher.after.Partner(step);
    if (old_step == kNoStep) continue;
    count += old_flow.Label(old_step) != new_flow.Label(step) || old_flow.Sample(old_step) != new_flow.Sample(step);
    const std::span<const Operand> olds = old_flow.operands(old_step), news = new_flow.operands(step);
    for (size_t i = 0; i < std::min(olds.size(), news.size()); ++i) count += IsRewired(matcher, olds[i], news[i]);
  }
  return count;
}

// The linked steps that an operand comes from, through unlinked ones.
std::vector<StepId> LinkedSources(const MatchSide& side, StepId from) {
  constexpr size_t kMostSteps = 64;
  std::vector<StepId> sources, reached = {from};
  for (size_t i = 0; i < reached.size(); ++i) {
    if (side.IsLinked(reached[i])) {
      sources.push_back(side.PairId(reached[i]));
      continue;
    }
    for (const Operand& operand : side.flow.operands(reached[i])) {
      if (reached.size() == kMostSteps) break;
      if (operand.from != kNoStep && std::ranges::find(reached, operand.from) == reached.end()) {
        reached.push_back(operand.from);
      }
    }
  }
  return sources;
}

}  // namespace

bool IsRewired(const Matcher& matcher, Operand was, Operand is) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  if (was.from == kNoStep || is.from == kNoStep) return false;
  if (old_flow.model()[was.value].constant != kNoConstant && new_flow.model()[is.value].constant != kNoConstant) {
    return false;  // What matters of a constant is its contents.
  }
  if (matcher.before.Partner(was.from) == is.from) return old_flow.ResultNumber(was) != new_flow.ResultNumber(is);
  const std::vector<StepId> olds = LinkedSources(matcher.before, was.from),
                            news = LinkedSources(matcher.after, is.from);
  return !olds.empty() && !news.empty() && std::ranges::find_first_of(olds, news) == olds.end();
}

std::unique_ptr<Matcher> PairSteps(Traits& old_flow, Traits& new_flow, const Interrupt& interrupt) {
  auto named = std::make_unique<Matcher>(old_flow, new_flow, interrupt);
  if (HaveOneShape(old_flow, new_flow)) {
    // Like siblings may still have changed places in the file, which their constants then show.
    const auto has_same_constants = [&](StepId step) { return old_flow.Sample(step) == new_flow.Sample(step); };
    const auto has_same_name = [&](StepId step) { return old_flow.name(step) == new_flow.name(step); };
    if (std::ranges::all_of(new_flow.steps(), has_same_name) ||
        std::ranges::all_of(new_flow.steps(), has_same_constants)) {
      named->LinkInOrder();
      return named;
    }
  }
  // Names are the best guide when an author chose them, and the worst when a counter did and an insertion shifted it.
  LinkAll(*named, true);
  const size_t differences = CountDifferences(*named);
  const size_t fewest = std::max(old_flow.size(), new_flow.size()) - std::min(old_flow.size(), new_flow.size());
  if (differences <= fewest || !named->Used(Evidence::kName)) return named;
  auto nameless = std::make_unique<Matcher>(old_flow, new_flow, interrupt);
  LinkAll(*nameless, false);
  return CountDifferences(*nameless) < differences ? std::move(nameless) : std::move(named);
}

}  // namespace oplens::matching
