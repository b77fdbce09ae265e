#include "core/base/text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <utf8cpp/utf8/unchecked.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <numeric>
#include <vector>

namespace oplens {
namespace {

template <typename Number>
std::string Shortest(Number number) {
  char buffer[32];
  return {buffer, std::to_chars(buffer, buffer + sizeof buffer, number).ptr};
}

// Ignores case. Gives up, returning more than `limit`, once the distance is sure to exceed it.
size_t EditDistance(string_view a, string_view b, size_t limit, std::vector<size_t>& row) {
  if (std::max(a.size(), b.size()) - std::min(a.size(), b.size()) > limit) return limit + 1;
  row.resize(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replace = diagonal + (absl::ascii_tolower(a[i]) != absl::ascii_tolower(b[j]));
      diagonal = row[j + 1];
      row[j + 1] = std::min({replace, row[j] + 1, diagonal + 1});
    }
    if (*std::ranges::min_element(row) > limit) return limit + 1;
  }
  return row.back();
}

// Nearly all text is printable ASCII without quotes or backslashes, which needs no escaping anywhere.
bool IsPlain(string_view bytes) {
  // For one byte, or eight at once. Those beyond ASCII are negative.
  const auto is_special = [](auto c) { return (c < ' ') | (c == 0x7f) | (c == '"') | (c == '\\'); };
  using Lanes = int8_t __attribute__((vector_size(8)));
  if (bytes.size() < sizeof(Lanes)) return std::ranges::none_of(bytes, [&](int8_t c) { return is_special(c); });
  Lanes found = {};
  for (size_t at = 0; at < bytes.size(); at += sizeof(Lanes)) {
    Lanes lanes;
    std::memcpy(&lanes, bytes.data() + std::min(at, bytes.size() - sizeof lanes), sizeof lanes);
    found |= is_special(lanes);
  }
  return std::bit_cast<uint64_t>(found) == 0;
}

// Control characters, line separators, and the marks that reorder text.
bool ActsOnDisplay(uint32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void AppendEscaped(std::string& out, string_view bytes, bool json) {
  if (IsPlain(bytes)) return static_cast<void>(out.append(bytes.data(), bytes.size()));
  const std::string valid = ToUtf8(bytes);
  for (auto at = valid.begin(); at != valid.end();) {
    const auto start = at;
    const uint32_t c = utf8::unchecked::next(at);
    if (json && (c == '"' || c == '\\')) out += '\\';
    if (!ActsOnDisplay(c)) {
      out.append(start, at);
    } else if (c < 0x80 && !json) {
      absl::StrAppendFormat(&out, "\\x%02x", c);
    } else {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    }
  }
}

}  // namespace

void AppendUtf8(std::string& out, string_view bytes) {
  if (IsPlain(bytes)) return static_cast<void>(out.append(bytes.data(), bytes.size()));
  while (!bytes.empty()) {
    const size_t valid = utf8::find_invalid(bytes.begin(), bytes.end()) - bytes.begin();
    out.append(bytes.data(), valid);
    if (valid == bytes.size()) return;
    absl::StrAppendFormat(&out, "\\x%02x", static_cast<unsigned char>(bytes[valid]));
    bytes.remove_prefix(valid + 1);
  }
}

std::string ToUtf8(string_view bytes) {
  std::string text;
  AppendUtf8(text, bytes);
  return text;
}

void AppendJsonString(std::string& out, string_view bytes) {
  out += '"';
  AppendEscaped(out, bytes, true);
  out += '"';
}

void AppendPrintable(std::string& out, string_view bytes) { AppendEscaped(out, bytes, false); }

std::string NumberText(float number) { return Shortest(number); }
std::string NumberText(double number) { return Shortest(number); }

std::string JoinWords(std::span<const std::string> words, string_view conjunction) {
  if (words.size() < 2) return absl::StrJoin(words, "");
  return absl::StrCat(absl::StrJoin(words.first(words.size() - 1), ", "), " ", conjunction, " ", words.back());
}

std::string DidYouMean(string_view wrong, std::span<const string_view> candidates) {
  constexpr size_t kLongestWorthComparing = 256;
  if (wrong.size() > kLongestWorthComparing) return "";
  size_t limit = std::clamp<size_t>(wrong.size() / 3, 1, 4);
  string_view best;
  std::vector<size_t> row;
  for (const string_view candidate : candidates) {
    const size_t distance = EditDistance(wrong, candidate, limit, row);
    if (distance > limit || candidate.empty()) continue;
    best = candidate;
    if (distance == 0) break;
    limit = distance - 1;
  }
  return best.empty() ? "" : absl::StrCat("; did you mean \"", best, "\"?");
}

}  // namespace oplens
