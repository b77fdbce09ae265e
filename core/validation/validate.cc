#include "core/validation/validate.h"

namespace oplens {

absl::StatusOr<std::vector<Fault>> Validate(const Model&, const Interrupt&) { return std::vector<Fault>(); }

}  // namespace oplens
