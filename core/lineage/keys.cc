#include "core/lineage/keys.h"

namespace oplens::matching {

uint64_t ByOp(Party& party, const Candidate& candidate) { return party.flow.OpHash(candidate.step); }

uint64_t ByLabel(Party& party, const Candidate& candidate) { return party.flow.Label(candidate.step); }

uint64_t ByContent(Party& party, const Candidate& candidate) {
  return StableHash(ByLabel(party, candidate), BySample(party, candidate));
}

uint64_t BySample(Party& party, const Candidate& candidate) { return party.flow.Sample(candidate.step); }

uint64_t ByWeights(Party& party, const Candidate& candidate) {
  constexpr uint64_t kFewestWeights = 8;  // More than a shape or a permutation has.
  Traits& flow = party.flow;
  if (ElementsIn(flow.model(), flow[candidate.step].weights) < kFewestWeights) return 0;
  const uint64_t sample = flow.Sample(candidate.step);
  return sample == 0 ? 0 : StableHash(flow.kind(candidate.step).kin, sample);
}

uint64_t ByName(Party& party, const Candidate& candidate) {
  const string_view name = party.flow.name(candidate.step);
  return name.empty() ? 0 : StableHash(name);
}

uint64_t BySlot(Party&, const Candidate& candidate) { return uint64_t{candidate.slot} + 1; }

uint64_t ByFuture(Party& party, const Candidate& candidate) { return party.flow.Future(candidate.step); }

uint64_t BySize(Party& party, const Candidate& candidate) {
  return ElementsIn(party.flow.model(), party.flow[candidate.step].result);
}

uint64_t ByWiring(Party& party, const Candidate& candidate) {
  const Flow& flow = party.flow;
  // A wide join would be hashed again for each of its operands; it is reached from behind instead.
  if (flow.operands(candidate.step).size() > kManyNeighbours) return 0;
  uint64_t hash = 1;
  for (const Operand& operand : flow.operands(candidate.step)) {
    const StepId from = operand.from;
    if (from == kNoStep || flow[from].role == Role::kFixed) continue;
    if (!party.IsLinked(from)) return 0;
    hash = StableHash(hash, party.PairId(from), flow.ResultNumber(operand));
  }
  return hash;
}

}  // namespace oplens::matching
