#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "core/base/text.h"

// What to say of a name that is not among those known.
namespace oplens {

// As DidYouMean; but if no name is close, "; there are a, b, c": all if they are few, or else those that start with
// `wrong`.
std::string SuggestOrList(string_view wrong, std::span<const string_view> known);

// Throws StatusError, `unknown WHAT "name"` with a suggestion, unless the name is known.
void ExpectAmong(string_view what, string_view name, std::span<const string_view> known);

// The position of the table's entry that has this name. Throws as ExpectAmong does.
template <typename Table, typename NameOf>
size_t FindByName(string_view what, const Table& table, string_view name, NameOf name_of) {
  std::vector<string_view> names;
  names.reserve(std::ranges::size(table));
  for (const auto& entry : table) names.emplace_back(std::invoke(name_of, entry));
  ExpectAmong(what, name, names);
  return std::ranges::find(names, name) - names.begin();
}
template <typename Entry>
const Entry& FindByName(string_view what, std::span<const Entry> table, string_view name) {
  return table[FindByName(what, table, name, &Entry::name)];
}

}  // namespace oplens
