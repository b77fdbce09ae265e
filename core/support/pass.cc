#include "core/support/pass.h"

namespace oplens {
namespace {

constexpr std::span<const Pass> (*kTables[])() = {PlacementPasses, NpuPasses, FunctionPasses};

}  // namespace

const Pass* FindPass(string_view name) {
  for (const auto table : kTables) {
    for (const Pass& pass : table()) {
      if (pass.name == name) return &pass;
    }
  }
  return nullptr;
}

std::vector<string_view> PassNames() {
  std::vector<string_view> names;
  for (const auto table : kTables) {
    for (const Pass& pass : table()) names.push_back(pass.name);
  }
  return names;
}

}  // namespace oplens
