#pragma once

#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

// The catalog's shape rules, applied to a finished model, which they leave as it is.
namespace oplens {

// Carries the inputs' shapes through the graphs, and returns where the stored shapes differ from what the rules give,
// and where operands do not fit their ops. Each fault holds for every input, but for `stored-size-misfit` and
// `unconfirmed-shape`. Throws StatusError.
std::vector<Fault> CheckStoredShapes(const Model& model, const Interrupt& interrupt);

}  // namespace oplens
