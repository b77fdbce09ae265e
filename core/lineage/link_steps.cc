#include "core/lineage/link_steps.h"

#include "core/lineage/fusions.h"
#include "core/lineage/gaps.h"
#include "core/lineage/keys.h"
#include "core/lineage/module_labels.h"
#include "core/lineage/name_links.h"

namespace oplens::matching {
namespace {

uint64_t WeightCount(const Flow& flow, StepId step) { return ElementsIn(flow.model(), flow[step].weights); }

uint64_t ByFingerprint(MatchSide& side, const Candidate& candidate) { return side.flow.Fingerprint(candidate.step); }

uint64_t ByAnchor(MatchSide& side, const Candidate& candidate) {
  const OpKind& kind = side.flow.kind(candidate.step);
  return kind.is_anchor() ? StableHash(kind.group, side.flow[candidate.step].role) : 0;
}

uint64_t ByWeightCount(MatchSide& side, const Candidate& candidate) {
  return WeightCount(side.flow, candidate.step) + 1;
}

// For an elementwise op the size of its constant counts, as that tells a scalar in a formula from a bias. Other ops
// have options in one dialect for what are constants in another.
uint64_t ByOpGroup(MatchSide& side, const Candidate& candidate) {
  const Step& step = side.flow[candidate.step];
  const OpKind& kind = side.flow.kind(candidate.step);
  if (kind.is_anchor() || step.is_inlined) return 0;
  const bool has_many =
      kind.family == Family::kElementwise && !kind.fuses_as_activation && WeightCount(side.flow, candidate.step) > 1;
  return StableHash(kind.group, step.role, kind.family == Family::kControlFlow ? 0 : step.data_operands, has_many);
}

uint64_t ByComputingOp(MatchSide& side, const Candidate& candidate) {
  const bool computes = !side.flow.kind(candidate.step).is_adapter() || side.flow[candidate.step].data_operands > 1;
  return computes ? ByOpGroup(side, candidate) : 0;
}

// A runtime has variants of these that take in their neighbours: a sum before a normalization, a bias before GELU.
uint64_t ByFamilyWithVariants(MatchSide& side, const Candidate& candidate) {
  const OpKind& kind = side.flow.kind(candidate.step);
  const bool has_variants = kind.family == Family::kNormalization || kind.family == Family::kActivation;
  return has_variants && !kind.folds_into_producer && !kind.fuses_as_activation ? StableHash(kind.family) : 0;
}

// In Conv, Relu, Relu, the first Relu may have been fused into the Conv, so such steps match only if their producer is
// unchanged.
uint64_t ByUndisturbedWiring(MatchSide& side, const Candidate& candidate) {
  Traits& flow = side.flow;
  uint64_t hash = ByWiring(side, candidate);
  const OpKind& kind = flow.kind(candidate.step);
  if (hash == 0 || !(kind.fuses_as_activation || kind.folds_into_producer)) return hash;
  for (const Operand& operand : flow.operands(candidate.step)) {
    if (operand.from != kNoStep && flow[operand.from].role == Role::kData)
      hash = StableHash(hash, flow.Label(operand.from));
  }
  return hash;
}

// For a step that no edge leads to, such as the call of an initialiser.
uint64_t ByOpGroupIfIsolated(MatchSide& side, const Candidate& candidate) {
  const Flow& flow = side.flow;
  const bool is_isolated = flow.operands(candidate.step).empty() && flow.consumers(candidate.step).empty();
  return is_isolated && !flow.parts(candidate.step).empty() ? flow.kind(candidate.step).group : 0;
}

uint64_t ByShape(MatchSide& side, const Candidate& candidate) {
  const Model& model = side.flow.model();
  const ValueId result = side.flow[candidate.step].result;
  if (result == kNoValue || !model.type(result).has_rank) return 0;
  uint64_t hash = 1;
  for (const Dim dim : model[model.type(result).dims]) hash = StableHash(hash, dim.is_number() ? dim.number() : 1);
  return hash;
}

using enum Direction;
constexpr Key kTies[] = {BySample, ByFingerprint, ByWeightCount, BySize, ByFuture, BySlot};
constexpr uint32_t kGap = 16;

// The surest rules come first: unchanged steps, then anchors, whose links bound the search for all others. Those are
// matched from the outputs backwards, so that a Relu which was fused into its Conv is not taken for a later one that
// survived. Adapters are last, since converters add and drop them freely.
constexpr MatchRule kRules[] = {
    {kForward, Both<ByUndisturbedWiring, ByContent>, kTies},
    {kBack, Both<BySlot, ByContent>},
    {kForward, Both<ByAnchor, ByWeightCount>, kTies, kGap, true},
    {kBack, Both<ByAnchor, ByWeightCount>, kTies, kGap, true},
    {kBack, Both<ByComputingOp, BySample>, kTies, kGap, true},
    {kBack, ByComputingOp, kTies, kGap, true},
    {kForward, ByComputingOp, kTies, kGap, true},
    {kBack, ByAnchor, kTies, kGap, true},
    {kForward, ByAnchor, kTies, kGap, true},
    {kBack, ByFamilyWithVariants, kTies, 2, true},
    {kBack, Both<ByOpGroup, ByShape>, kTies, kGap, true},
    {kForward, Both<ByOpGroup, ByShape>, kTies, kGap, true},
    {kBack, ByOpGroup, kTies, kGap, true},
    {kForward, ByOpGroup, kTies, kGap, true},
    {kForward, Both<ByAnchor, ByWeightCount>, kTies, 2 * kGap},  // Past anchors that were fused, as in attention.
};

Attempt Complete(std::unique_ptr<Matcher> matcher, const Mentions* mentions) {
  matcher->LinkRoots(false);
  matcher->LinkEverywhere(ByWeights, {}, Evidence::kWeights);
  matcher->LinkEverywhere(ByOpGroupIfIsolated, {}, Evidence::kStructure);
  matcher->Spread(kRules);
  const uint32_t links = matcher->link_count();
  matcher->LinkRoots(true);
  matcher->Spread(kRules, links);
  for (int round = 0; round < 2; ++round) {  // Linking a fused op can bring further steps within reach.
    const uint32_t unabsorbed = matcher->link_count();
    AbsorbFollowers(*matcher, mentions);
    if (matcher->link_count() == unabsorbed) break;
    matcher->Spread(kRules, unabsorbed);
  }
  LinkGaps(*matcher);
  LinkSplitOff(*matcher);
  AbsorbLeaders(*matcher);
  if (mentions) LinkHelpersByMentions(*matcher, *mentions);
  LinkMergedSiblings(*matcher);
  Fit fit = Fit::Measure(*matcher);
  return {std::move(matcher), std::move(fit)};
}

}  // namespace

Attempt LinkSteps(Traits& source, Traits& made, const Interrupt& interrupt) {
  auto matcher = std::make_unique<Matcher>(source, made, interrupt);
  if (IsDecomposedByConverters(source.model().dialect()) ||
      ModuleLabels::AreInformative(source.model(), made.model())) {
    std::vector<PlaceLink> places = Align(*matcher);
    Fit fit = Fit::Measure(*matcher);
    return {std::move(matcher), std::move(fit), std::move(places)};
  }
  const Mentions mentions(*matcher);
  LinkByMentions(*matcher, mentions);
  const bool used_names = matcher->link_count() > 0;
  Attempt named = Complete(std::move(matcher), &mentions);
  if (!used_names || (named.fit.conflicts == 0 && named.fit.mismatch.empty())) return named;

  // The names may agree by chance, as those from a counter do.
  Attempt nameless = Complete(std::make_unique<Matcher>(source, made, interrupt), nullptr);
  const bool is_better =
      nameless.fit.mismatch.empty() && (!named.fit.mismatch.empty() || nameless.fit.share > named.fit.share);
  return is_better ? std::move(nameless) : std::move(named);
}

}  // namespace oplens::matching
