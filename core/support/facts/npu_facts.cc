// What an NPU's compiler checks: weights, kernel windows, producers and consumers.
#include "core/support/fact.h"
#include "core/support/pass.h"

namespace oplens {

std::span<const Fact> NpuFacts() { return {}; }

std::span<const Pass> NpuPasses() { return {}; }

}  // namespace oplens
