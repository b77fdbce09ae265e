#include "core/base/suggestion.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "core/base/status.h"

namespace oplens {

std::string SuggestOrList(string_view wrong, std::span<const string_view> known) {
  constexpr size_t kMostListed = 24;
  if (std::string guess = DidYouMean(wrong, known); !guess.empty()) return guess;
  std::set<string_view> names(known.begin(), known.end());
  if (names.size() > kMostListed)
    std::erase_if(names, [&](string_view name) { return !absl::StartsWithIgnoreCase(name, wrong); });
  if (names.empty() || names.size() > kMostListed) return "";
  return absl::StrCat(names.size() == 1 ? "; there is only " : "; there are ", absl::StrJoin(names, ", "));
}

void ExpectAmong(string_view what, string_view name, std::span<const string_view> known) {
  if (std::ranges::find(known, name) == known.end()) {
    ThrowMalformed("unknown ", what, " \"", name, "\"", SuggestOrList(name, known));
  }
}

}  // namespace oplens
