#pragma once

#include "core/lineage/matcher.h"

// The keys that lineage and diff share.
namespace oplens::matching {

uint64_t ByOp(MatchSide& side, const Candidate& candidate);
uint64_t ByLabel(MatchSide& side, const Candidate& candidate);
// The label and the constants.
uint64_t ByContent(MatchSide& side, const Candidate& candidate);
uint64_t BySample(MatchSide& side, const Candidate& candidate);
// The kind of op and its constants, if it has enough weights for them to be its own.
uint64_t ByWeights(MatchSide& side, const Candidate& candidate);
uint64_t ByName(MatchSide& side, const Candidate& candidate);
uint64_t BySlot(MatchSide& side, const Candidate& candidate);
uint64_t ByFuture(MatchSide& side, const Candidate& candidate);
// The number of elements in its first result.
uint64_t BySize(MatchSide& side, const Candidate& candidate);
// What its operands are linked to, once all that are not fixed are linked.
uint64_t ByWiring(MatchSide& side, const Candidate& candidate);

template <Key kFirst, Key kSecond>
uint64_t Both(MatchSide& side, const Candidate& candidate) {
  const uint64_t first = kFirst(side, candidate);
  const uint64_t second = first == 0 ? 0 : kSecond(side, candidate);
  return second == 0 ? 0 : StableHash(first, second);
}

}  // namespace oplens::matching
