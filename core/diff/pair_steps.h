#pragma once

#include "core/lineage/matcher.h"

namespace oplens::matching {

// Links each step to at most one of the other version. The flows keep their calls. Throws StatusError.
std::unique_ptr<Matcher> PairSteps(Traits& old_flow, Traits& new_flow, const Interrupt& interrupt);

// Whether the new version's operand is something else than the old one's. Added and removed steps on the way
// are looked through, being differences of their own.
bool IsRewired(const Matcher& matcher, Operand was, Operand is);

}  // namespace oplens::matching
