#pragma once

#include "core/base/interrupt.h"
#include "core/validation/fault.h"

namespace oplens {

// All of a model's faults: those of the file as a whole, then those of its nodes in their order.
absl::StatusOr<std::vector<Fault>> Validate(const Model& model, const Interrupt& interrupt = NeverInterrupt);

}  // namespace oplens
