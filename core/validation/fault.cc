#include "core/validation/fault.h"

namespace oplens {

std::span<const FaultKind> FaultKinds() {
#define OPLENS_ROW(constant, ...) faults::constant,
  static constexpr FaultKind kKinds[] = {OPLENS_FAULT_KINDS(OPLENS_ROW)};
#undef OPLENS_ROW
  return kKinds;
}

}  // namespace oplens
