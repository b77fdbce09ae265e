#include "core/validation/validate.h"

namespace oplens {

std::span<const FaultKind> FaultKinds() { return {}; }

absl::StatusOr<std::vector<Fault>> Validate(const Model&, const Interrupt&) { return std::vector<Fault>(); }

}  // namespace oplens
