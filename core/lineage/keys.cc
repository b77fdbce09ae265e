#include "core/lineage/keys.h"

namespace oplens::matching {

uint64_t ByOp(MatchSide& side, const Candidate& candidate) { return side.flow.OpHash(candidate.step); }

uint64_t ByLabel(MatchSide& side, const Candidate& candidate) { return side.flow.Label(candidate.step); }

uint64_t ByContent(MatchSide& side, const Candidate& candidate) {
  return StableHash(ByLabel(side, candidate), BySample(side, candidate));
}

uint64_t BySample(MatchSide& side, const Candidate& candidate) { return side.flow.Sample(candidate.step); }

uint64_t ByWeights(MatchSide& side, const Candidate& candidate) {
  constexpr uint64_t kFewestWeights = 8;  // More than a shape or a permutation has.
  Traits& flow = side.flow;
  if (ElementsIn(flow.model(), flow[candidate.step].weights) < kFewestWeights) return 0;
  const uint64_t sample = flow.Sample(candidate.step);
  return sample == 0 ? 0 : StableHash(flow.kind(candidate.step).group, sample);
}

uint64_t ByName(MatchSide& side, const Candidate& candidate) {
  const string_view name = side.flow.name(candidate.step);
  return name.empty() ? 0 : StableHash(name);
}

uint64_t BySlot(MatchSide&, const Candidate& candidate) { return uint64_t{candidate.slot} + 1; }

uint64_t ByFuture(MatchSide& side, const Candidate& candidate) { return side.flow.Future(candidate.step); }

uint64_t BySize(MatchSide& side, const Candidate& candidate) {
  return ElementsIn(side.flow.model(), side.flow[candidate.step].result);
}

uint64_t ByWiring(MatchSide& side, const Candidate& candidate) {
  const Flow& flow = side.flow;
  // A concatenation of many operands would be hashed again for each. It is linked through its consumers instead.
  if (flow.operands(candidate.step).size() > kManyNeighbours) return 0;
  uint64_t hash = 1;
  for (const Operand& operand : flow.operands(candidate.step)) {
    const StepId from = operand.from;
    if (from == kNoStep || flow[from].role == Role::kFixed) continue;
    if (!side.IsLinked(from)) return 0;
    hash = StableHash(hash, side.PairId(from), flow.ResultNumber(operand));
  }
  return hash;
}

}  // namespace oplens::matching
