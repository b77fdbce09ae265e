#include "core/cost/open_sizes.h"

#include <absl/strings/ascii.h>

#include "core/cost/expression.h"

namespace oplens {
namespace {

bool IsWord(string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name.front()) &&
         std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.'; });
}

}  // namespace

OpenSizes::OpenSizes(const Model& model) : model_(model) {
  for (const ValueId input : model[model[kMainGraph].inputs]) {
    if (input == kNoValue) continue;
    for (const Dim dim : model[model.type(input).dims]) {
      if (dim.is_named()) chosen_.insert(model[dim.name()]);
    }
  }
}

Formula OpenSizes::Read(string_view name) const {
  const bool is_chosen = chosen_.contains(name);
  if (IsWord(name)) return is_chosen ? Formula::Size(std::string(name)) : Formula::Unknown();
  // An input's own name may be derived too, as a mask's `past + seq` is.
  if (const auto derived = Expression::Parse(name, [&](string_view part) { return chosen_.contains(part); })) {
    Formula size = derived->Evaluate([&](size_t position) {
      const string_view part = derived->names()[position];
      return part.size() < name.size() ? Read(part) : Formula::Unknown();
    });
    if (size.has_sizes()) return size;
  }
  return is_chosen ? Formula::Size(absl::StrCat("(", name, ")")) : Formula::Unknown();
}

Formula OpenSizes::Of(Dim dim) {
  if (!dim.is_named()) return dim.is_number() ? Formula(dim.number()) : Formula::Unknown();
  const auto [entry, is_new] = read_.try_emplace(dim);
  if (is_new) entry->second = Read(model_[dim.name()]);
  return entry->second;
}

Formula OpenSizes::Product(std::span<const Dim> dims) {
  int64_t number = 1;
  for (const Dim dim : dims) {
    if (dim.is_number() && __builtin_mul_overflow(number, dim.number(), &number)) return Formula::Unknown();
  }
  Formula product = number;
  for (const Dim dim : dims) {
    if (!dim.is_number()) product = product * Of(dim);
  }
  return product;
}

}  // namespace oplens
