#pragma once

#include "core/lineage/matcher.h"

namespace oplens::matching {

// Links each step to at most one of the other version. The flows keep their calls. Throws StatusError.
std::unique_ptr<Matcher> PairSteps(Traits& old_flow, Traits& new_flow, const Interrupt& interrupt);

// Whether a linked step of the new version reads something else as this operand. Added and removed steps on the way
// are looked through, being differences of their own.
bool IsRewired(const Matcher& matcher, StepId new_step, size_t operand);

}  // namespace oplens::matching
