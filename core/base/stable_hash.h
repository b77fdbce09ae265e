#pragma once

#include <cstdint>

#include "core/base/text.h"

namespace oplens {

// The same in every process and build, unlike Abseil's hash and the standard library's, so that replicas agree.
uint64_t StableHashOf(string_view bytes);

}  // namespace oplens
