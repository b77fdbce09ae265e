#pragma once

#include "core/support/profile.h"

namespace oplens {

class Analysis;

// An effect between nodes. A rule names it under "pass", and it runs once all nodes are judged, in the rules' order.
struct Pass {
  string_view name;
  void (*run)(Analysis& analysis, RuleId rule);
};

// Null if there is none.
const Pass* FindPass(string_view name);
std::vector<string_view> PassNames();

std::span<const Pass> PlacementPasses();
std::span<const Pass> NpuPasses();
std::span<const Pass> FunctionPasses();

}  // namespace oplens
