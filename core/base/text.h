#pragma once

#include <absl/strings/string_view.h>

#include <span>
#include <string>

namespace oplens {

// Debian 12's Abseil has a string_view of its own, which its functions require; later ones alias the standard's.
using absl::string_view;

// Appends `bytes` as valid UTF-8: a byte that is not part of a character becomes `\xNN`.
void AppendUtf8(std::string& out, string_view bytes);
std::string ToUtf8(string_view bytes);

// Appends `bytes` as a quoted JSON string.
void AppendJsonString(std::string& out, string_view bytes);

// Appends `bytes` with every character that could act on a terminal spelled out as an escape.
void AppendPrintable(std::string& out, string_view bytes);

// The shortest text that reads back as the same number.
std::string NumberText(float number);
std::string NumberText(double number);

// "a, b or c".
std::string JoinWords(std::span<const std::string> words, string_view conjunction);

// `; did you mean "x"?` for the candidate closest to `wrong`, or "" when none is close.
std::string DidYouMean(string_view wrong, std::span<const string_view> candidates);

}  // namespace oplens
