#pragma once

#include "core/base/text.h"

// What to say of a name that is not among those known.
namespace oplens {

// As DidYouMean; but if no name is close, "; there are a, b, c": all if they are few, or else those that start with
// `wrong`.
std::string SuggestOrList(string_view wrong, std::span<const string_view> known);

// Throws StatusError, `unknown WHAT "name"` with a suggestion, unless the name is known.
void ExpectAmong(string_view what, string_view name, std::span<const string_view> known);

}  // namespace oplens
