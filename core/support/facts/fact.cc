#include "core/support/facts/fact.h"

namespace oplens {

std::span<const Fact> AllFacts() {
  static const auto* const facts = [] {
    auto* all = new std::vector<Fact>;
    for (const auto table :
         {NodeFacts, KernelFacts, WindowFacts, OperandFacts, ConstantFacts, QuantizationFacts, GraphFacts}) {
      std::ranges::copy(table(), std::back_inserter(*all));
    }
    return all;
  }();
  return *facts;
}

const Fact* FindFact(string_view name) {
  const auto found = std::ranges::find(AllFacts(), name, &Fact::name);
  return found == AllFacts().end() ? nullptr : &*found;
}

std::vector<string_view> FactNames() {
  std::vector<string_view> names;
  for (const Fact& fact : AllFacts()) names.push_back(fact.name);
  return names;
}

}  // namespace oplens
