#pragma once

#include "core/base/interrupt.h"
#include "core/validation/fault.h"

namespace oplens {

// All of a model's faults: those of the file as a whole, then those of its nodes in their order.
absl::StatusOr<std::vector<Fault>> Validate(const Model& model, const Interrupt& interrupt = NeverInterrupt);

// The first of a node's operands whose type its op does not allow, or that contradicts another's. Types that are
// unknown, and operands that are missing, pass, so the node may stand alone in its model.
std::optional<Fault> CheckTypes(const Model& model, NodeId node);

}  // namespace oplens
