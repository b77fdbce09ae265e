#include "core/inference/open_sizes.h"

namespace oplens::inference {

void OpenSizes::Add(Dim dim) {
  const auto [entry, is_new] = sizes_.try_emplace(dim);
  entry->second.is_shared = !is_new;
}

std::optional<OpenSizes::Conflict> OpenSizes::Demand(Term size, std::span<const int64_t> choices) {
  if (!size.is_symbol()) return std::nullopt;
  // Only `factor * open + offset` is solved.
  Symbols::Polynomial sum = size.symbols()->Expand(size);
  const int64_t offset = sum[{}];
  const auto& [names, factor] = *sum.rbegin();
  if (sum.size() != 2 || names.size() != 1 || factor < 1) return std::nullopt;
  const auto entry = sizes_.find(Dim::Named(names.front()));
  if (entry == sizes_.end() || entry->second.is_shared) return std::nullopt;

  std::optional<Integers>& earlier = entry->second.choices;
  Integers left;
  for (const int64_t choice : choices) {
    const Term scaled = Term(choice) - offset;
    if (!IsAtMost(0, scaled) || scaled.integer() % factor != 0) continue;
    const int64_t value = scaled.integer() / factor;
    if (!earlier || std::ranges::count(*earlier, value) > 0) left.push_back(value);
  }
  if (left.empty()) return Conflict{entry->first, earlier.value_or(Integers())};
  earlier = std::move(left);
  return std::nullopt;
}

}  // namespace oplens::inference
