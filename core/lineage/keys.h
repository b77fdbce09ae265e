#pragma once

#include "core/lineage/matcher.h"

// The keys that lineage and diff share.
namespace oplens::matching {

uint64_t ByOp(Party& party, const Candidate& candidate);
uint64_t ByLabel(Party& party, const Candidate& candidate);
// The label and the constants.
uint64_t ByContent(Party& party, const Candidate& candidate);
uint64_t BySample(Party& party, const Candidate& candidate);
// The kind of op and its constants, if it has enough weights for them to be its own.
uint64_t ByWeights(Party& party, const Candidate& candidate);
uint64_t ByName(Party& party, const Candidate& candidate);
uint64_t BySlot(Party& party, const Candidate& candidate);
uint64_t ByFuture(Party& party, const Candidate& candidate);
// The number of elements in its first result.
uint64_t BySize(Party& party, const Candidate& candidate);
// What its operands are linked to, once all that are not fixed are linked.
uint64_t ByWiring(Party& party, const Candidate& candidate);

template <Key kFirst, Key kSecond>
uint64_t Both(Party& party, const Candidate& candidate) {
  const uint64_t first = kFirst(party, candidate);
  const uint64_t second = first == 0 ? 0 : kSecond(party, candidate);
  return second == 0 ? 0 : StableHash(first, second);
}

}  // namespace oplens::matching
