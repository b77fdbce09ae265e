#pragma once

#include "core/ir/fault_kinds.h"
#include "core/ir/model.h"

namespace oplens {

std::span<const FaultKind> FaultKinds();

}  // namespace oplens
