#include "core/readers/pt2/symbolic_size.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include <optional>
#include <vector>

namespace oplens::pt2 {
namespace {

// The tighter an operator binds, the later it comes. A quotient is looser than a product so that `a*(b//c)` keeps its
// brackets.
enum class Binding : uint8_t { kSum, kQuotient, kProduct, kAtom };

struct Term {
  std::string Within(Binding least) const { return binding < least ? absl::StrCat("(", text, ")") : text; }

  std::string text;
  Binding binding = Binding::kAtom;
};

Term Sum(const std::vector<Term>& terms) {
  Term sum{"", Binding::kSum};
  for (const Term& term : terms) {
    string_view text = term.text;
    const bool is_subtracted =
        !sum.text.empty() && term.binding >= Binding::kProduct && absl::ConsumePrefix(&text, "-");
    if (is_subtracted) absl::ConsumePrefix(&text, "1*");
    absl::StrAppend(&sum.text, sum.text.empty() ? "" : is_subtracted ? " - " : " + ", text);
  }
  return sum;
}

std::string Join(const std::vector<Term>& terms, string_view separator, Binding least) {
  return absl::StrJoin(terms, separator, [&](std::string* out, const Term& term) { *out += term.Within(least); });
}

Term Apply(string_view function, const std::vector<Term>& terms) {
  if (terms.size() == 1 && (function == "Symbol" || function == "Integer" || function == "Float")) return terms[0];
  if (function == "Add") return Sum(terms);
  if (function == "Mul") return {Join(terms, "*", Binding::kProduct), Binding::kProduct};
  if (terms.size() == 2 && (function == "FloorDiv" || function == "CleanDiv")) {
    return {Join(terms, "//", Binding::kAtom), Binding::kQuotient};
  }
  // Costs can be worked out from a product, but not from a power.
  if (terms.size() == 2 && function == "Pow" && terms[1].text == "2" && terms[0].text.size() < 100) {
    return {Join({terms[0], terms[0]}, "*", Binding::kProduct), Binding::kProduct};
  }
  return {absl::StrCat(function, "(", Join(terms, ", ", Binding::kSum), ")")};
}

string_view TakeWord(string_view& rest) {
  const auto is_letter = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.'; };
  const string_view word = rest.substr(0, std::ranges::find_if_not(rest, is_letter) - rest.begin());
  rest.remove_prefix(word.size());
  return word;
}

std::optional<Term> TakeTerm(string_view& rest, int depth) {
  constexpr int kDeepest = 32;
  const bool is_quoted = absl::ConsumePrefix(&rest, "'");
  const string_view word = TakeWord(rest);
  if (word.empty() || depth > kDeepest || (is_quoted && !absl::ConsumePrefix(&rest, "'"))) return std::nullopt;
  if (!absl::ConsumePrefix(&rest, "(")) return Term{std::string(word)};
  std::vector<Term> terms;
  do {
    std::optional<Term> term = TakeTerm(rest, depth + 1);
    if (!term) return std::nullopt;
    if (absl::ConsumePrefix(&rest, "=")) {  // An assumption, such as positive=True.
      TakeWord(rest);
    } else {
      terms.push_back(*std::move(term));
    }
  } while (absl::ConsumePrefix(&rest, ", "));
  return absl::ConsumePrefix(&rest, ")") ? std::optional(Apply(word, terms)) : std::nullopt;
}

}  // namespace

std::string SymbolicSizeText(string_view expression) {
  string_view rest = expression;
  const std::optional<Term> term = TakeTerm(rest, 0);
  return term && rest.empty() ? term->text : std::string(expression);
}

}  // namespace oplens::pt2
