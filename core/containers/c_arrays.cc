#include "core/containers/c_arrays.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <re2/re2.h>

#include <charconv>

#include "core/base/file_image.h"

namespace oplens {
namespace {

// Matches a comment, so that an array that is commented out is passed over, or else an array's definition up to its
// brace. Attributes and macros, such as PROGMEM, may follow the size.
const RE2& CommentOrDefinition() {
  static const RE2* const pattern =
      new RE2(R"(//[^\n]*|/\*(?s:.*?)\*/|\b([A-Za-z_]\w*)\s*\[[^\[\];]*\][\w\s(),.:"\[\]]*?=?\s*\{)", RE2::Latin1);
  return *pattern;
}

// Moves `text` past the brace, and returns the array's name.
std::optional<std::string> NextDefinition(string_view& text) {
  re2::StringPiece rest(text.data(), text.size());
  for (std::string name; RE2::FindAndConsume(&rest, CommentOrDefinition(), &name);) {
    text = {rest.data(), rest.size()};
    if (!name.empty()) return name;
  }
  return std::nullopt;
}

void SkipSpaceAndComments(string_view& text) {
  for (;;) {
    while (!text.empty() && absl::ascii_isspace(text.front())) text.remove_prefix(1);
    if (text.size() < 2 || text[0] != '/' || (text[1] != '/' && text[1] != '*')) return;
    const string_view closing = text[1] == '/' ? "\n" : "*/";
    const size_t end = text.find(closing, 2);
    text.remove_prefix(end == text.npos ? text.size() : end + closing.size());
  }
}

// Takes numbers and their commas from the front of `text` for as long as they fit in a byte.
std::string ConsumeNumbers(string_view& text) {
  std::string bytes;
  for (SkipSpaceAndComments(text); !text.empty(); SkipSpaceAndComments(text)) {
    string_view rest = text;
    const bool is_negative = absl::ConsumePrefix(&rest, "-");
    const bool is_hex = absl::ConsumePrefix(&rest, "0x") || absl::ConsumePrefix(&rest, "0X");
    const int base = is_hex ? 16 : absl::StartsWith(rest, "0") ? 8 : 10;
    uint8_t number = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), number, base);
    if (error != std::errc()) break;
    rest.remove_prefix(end - rest.data());
    if (!rest.empty() && absl::ascii_tolower(rest.front()) == 'u') rest.remove_prefix(1);
    SkipSpaceAndComments(rest);
    if (!absl::ConsumePrefix(&rest, ",") && !rest.empty() && rest.front() != '}') break;
    bytes += static_cast<char>(is_negative ? -number : number);
    text = rest;
  }
  return bytes;
}

}  // namespace

bool StartsAsCArrays(string_view head) {
  constexpr size_t kFewestBytes = 8;
  if (absl::StrContains(head, '\0')) return false;
  while (NextDefinition(head)) {
    if (ConsumeNumbers(head).size() >= kFewestBytes) return true;
  }
  return false;
}

std::vector<ContainerMember> ListCArrays(const File& file) {
  constexpr uint64_t kLongestSource = uint64_t{1} << 30;
  if (file.size() > kLongestSource) {
    throw StatusError(absl::ResourceExhaustedError("the C source passes the limit of 1 GiB"));
  }
  FileImage image(file);
  std::vector<ContainerMember> members;
  string_view text = image.Head(file.size());
  while (std::optional<std::string> name = NextDefinition(text)) {
    const uint64_t start = file.size() - text.size();
    const uint64_t size = ConsumeNumbers(text).size();
    if (size == 0) continue;
    ContainerMember& member = members.emplace_back(ContainerMember{.name = *std::move(name),
                                                                   .size = size,
                                                                   .stored = {start, file.size() - text.size() - start},
                                                                   .packing = ContainerMember::Packing::kCNumbers});
    if (!absl::StartsWith(text, "}")) {
      member.problem = text.size() <= sizeof "0x"
                           ? "the array is cut off"
                           : absl::StrCat("item ", size, " of the array is not a number that fits in a byte");
    }
  }
  return members;
}

std::optional<std::string> ParseCNumbers(string_view text) {
  std::string bytes = ConsumeNumbers(text);
  return text.empty() ? std::optional(std::move(bytes)) : std::nullopt;
}

}  // namespace oplens
