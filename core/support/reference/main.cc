// profile_reference: prints, as JSON, all that a profile can name. docs/tools/generate makes a page of it.
#include <iostream>
#include <nlohmann/json.hpp>

#include "core/support/place/placer.h"
#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

nlohmann::json Reference() {
  constexpr const char* kTakes[] = {"", "`of`", "`of`", "`of`, `with`", "`of`, or none"};  // In the order of Takes.
  nlohmann::json all;
  const auto add = [&](const char* table, std::initializer_list<string_view> cells) {
    all[table].push_back(std::vector<std::string>(cells.begin(), cells.end()));
  };
  for (const Fact* fact : AllFacts()) {
    const string_view operands = kTakes[Index(fact->takes)];
    const string_view name = fact->names == Names::kNothing ? "" : operands.empty() ? "`name`" : ", `name`";
    add("facts", {fact->name, absl::StrCat(operands, name), fact->description});
  }
  for (const RewriteKind& kind : RewriteKinds()) add("rewrites", {kind.name, kind.keys, kind.does});
  for (const PlacingKind& kind : PlacingKinds()) add("passes", {kind.name, kind.does});
  return all;
}

}  // namespace
}  // namespace oplens

int main() { std::cout << oplens::Reference() << '\n'; }
