#pragma once

#include <cstdint>

#include "core/base/text.h"

namespace oplens {

// Whether a backend takes a node. From best to worst.
enum class Verdict : uint8_t { kSupported, kUnknown, kUnsupported };
inline string_view VerdictWord(Verdict verdict) {
  return verdict == Verdict::kSupported ? "supported" : verdict == Verdict::kUnsupported ? "unsupported" : "unknown";
}

// What happens to a model on a runtime, and so also the effect of one finding. From best to worst.
enum class Outcome : uint8_t { kRuns, kFallsBack, kUnknown, kWrongResults, kFails };

// When a runtime makes a check: on reading the file, on preparing the graph that it will run, or in a kernel.
enum class Phase : uint8_t { kLoad, kPrepare, kRun };

}  // namespace oplens
