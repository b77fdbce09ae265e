#include "core/lineage/link_steps.h"

#include "core/lineage/fusions.h"
#include "core/lineage/gaps.h"
#include "core/lineage/keys.h"
#include "core/lineage/name_links.h"

namespace oplens::matching {
namespace {

uint64_t WeightCount(const Flow& flow, StepId step) { return ElementsIn(flow.model(), flow[step].weights); }

uint64_t ByFingerprint(Party& party, const Candidate& candidate) { return party.flow.Fingerprint(candidate.step); }

uint64_t ByLandmark(Party& party, const Candidate& candidate) {
  const OpKind& kind = party.flow.kind(candidate.step);
  return kind.is_landmark() ? StableHash(kind.kin, party.flow[candidate.step].role) : 0;
}

uint64_t ByWeightCount(Party& party, const Candidate& candidate) { return WeightCount(party.flow, candidate.step) + 1; }

// For an elementwise op the size of its constant counts, as that tells a scalar in a formula from a bias. Other ops
// have options in one dialect for what are constants in another.
uint64_t ByKin(Party& party, const Candidate& candidate) {
  const Step& step = party.flow[candidate.step];
  const OpKind& kind = party.flow.kind(candidate.step);
  if (kind.is_landmark() || step.is_inlined) return 0;
  const bool has_many =
      kind.family == Family::kElementwise && !kind.fuses_as_activation && WeightCount(party.flow, candidate.step) > 1;
  return StableHash(kind.kin, step.role, kind.family == Family::kControlFlow ? 0 : step.data_operands, has_many);
}

uint64_t ByKinOfPrincipal(Party& party, const Candidate& candidate) {
  const bool is_principal =
      !party.flow.kind(candidate.step).is_adapter() || party.flow[candidate.step].data_operands > 1;
  return is_principal ? ByKin(party, candidate) : 0;
}

// A runtime has variants of these that take in their neighbours: a sum before a normalization, a bias before GELU.
uint64_t ByFamilyWithVariants(Party& party, const Candidate& candidate) {
  const OpKind& kind = party.flow.kind(candidate.step);
  const bool has_variants = kind.family == Family::kNormalization || kind.family == Family::kActivation;
  return has_variants && !kind.folds_into_producer && !kind.fuses_as_activation ? StableHash(kind.family) : 0;
}

// Of two like steps in a row, the first may have been fused into a producer that changed.
uint64_t ByUndisturbedWiring(Party& party, const Candidate& candidate) {
  Traits& flow = party.flow;
  uint64_t hash = ByWiring(party, candidate);
  const OpKind& kind = flow.kind(candidate.step);
  if (hash == 0 || !(kind.fuses_as_activation || kind.folds_into_producer)) return hash;
  for (const Operand& operand : flow.operands(candidate.step)) {
    if (operand.from != kNoStep && flow[operand.from].role == Role::kData)
      hash = StableHash(hash, flow.Label(operand.from));
  }
  return hash;
}

// For a step that no edge leads to, such as the call of an initialiser.
uint64_t ByKinIfIsolated(Party& party, const Candidate& candidate) {
  const Flow& flow = party.flow;
  const bool is_isolated = flow.operands(candidate.step).empty() && flow.consumers(candidate.step).empty();
  return is_isolated && !flow.parts(candidate.step).empty() ? flow.kind(candidate.step).kin : 0;
}

uint64_t ByShape(Party& party, const Candidate& candidate) {
  const Model& model = party.flow.model();
  const ValueId result = party.flow[candidate.step].result;
  if (result == kNoValue || !model.type(result).has_rank) return 0;
  uint64_t hash = 1;
  for (const Dim dim : model[model.type(result).dims]) hash = StableHash(hash, dim.is_number() ? dim.number() : 1);
  return hash;
}

using enum Direction;
constexpr Key kTies[] = {BySample, ByFingerprint, ByWeightCount, BySize, ByFuture, BySlot};
constexpr uint32_t kGap = 16;

// Steps that nothing touched come first, then landmarks, which fence in the rest. What was fused follows what
// survives more often than not, so the rest is approached from behind. Adapters are last, being the least sure.
constexpr Rule kRules[] = {
    {kForward, Both<ByUndisturbedWiring, ByContent>, kTies},
    {kBack, Both<BySlot, ByContent>},
    {kForward, Both<ByLandmark, ByWeightCount>, kTies, kGap, true},
    {kBack, Both<ByLandmark, ByWeightCount>, kTies, kGap, true},
    {kBack, Both<ByKinOfPrincipal, BySample>, kTies, kGap, true},
    {kBack, ByKinOfPrincipal, kTies, kGap, true},
    {kForward, ByKinOfPrincipal, kTies, kGap, true},
    {kBack, ByLandmark, kTies, kGap, true},
    {kForward, ByLandmark, kTies, kGap, true},
    {kBack, ByFamilyWithVariants, kTies, 2, true},
    {kBack, Both<ByKin, ByShape>, kTies, kGap, true},
    {kForward, Both<ByKin, ByShape>, kTies, kGap, true},
    {kBack, ByKin, kTies, kGap, true},
    {kForward, ByKin, kTies, kGap, true},
    {kForward, Both<ByLandmark, ByWeightCount>, kTies, 2 * kGap},  // Past landmarks that were fused, as in attention.
};

Attempt Complete(std::unique_ptr<Matcher> matcher, const Mentions* mentions) {
  matcher->LinkRoots(false);
  matcher->LinkEverywhere(ByWeights, {}, Evidence::kWeights);
  matcher->LinkEverywhere(ByKinIfIsolated, {}, Evidence::kStructure);
  matcher->Spread(kRules);
  const uint32_t links = matcher->link_count();
  matcher->LinkRoots(true);
  matcher->Spread(kRules, links);
  for (int round = 0; round < 2; ++round) {  // What is absorbed may uncover links, which then absorb in turn.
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
