// What a runtime that expands functions and inserts casts checks.
#include "core/support/fact.h"
#include "core/support/pass.h"

namespace oplens {

std::span<const Fact> FunctionFacts() { return {}; }

std::span<const Pass> FunctionPasses() { return {}; }

}  // namespace oplens
