// What the kernels of a microcontroller runtime check.
#include "core/support/fact.h"
#include "core/support/pass.h"

namespace oplens {

std::span<const Fact> KernelFacts() { return {}; }

std::span<const Pass> KernelPasses() { return {}; }

}  // namespace oplens
