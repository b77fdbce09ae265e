// Rules that name the operands' axes, and spell the results' shapes with those names.

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

constexpr string_view kEllipsis = "...";

// Each name stands for a run of sizes: usually one, and absent where even their number is unknown.
class Bindings {
 public:
  explicit Bindings(Call& call) : call_(call) {}

  // False if the sizes are too many or too few.
  bool Match(string_view pattern, const std::optional<Terms>& sizes) {
    const absl::InlinedVector<string_view, 6> names = absl::StrSplit(pattern, ' ', absl::SkipEmpty());
    const bool has_run = pattern.find(kEllipsis) != string_view::npos;
    if (sizes && (has_run ? sizes->size() + 1 < names.size() : sizes->size() != names.size())) return false;
    size_t next = 0;
    for (string_view name : names) {
      const bool is_run = absl::ConsumeSuffix(&name, kEllipsis);
      if (!sizes) {
        Bind(name, is_run ? std::nullopt : std::optional(Terms(1)));
        continue;
      }
      const size_t first = std::exchange(next, next + (is_run ? sizes->size() + 1 - names.size() : 1));
      Bind(name, Terms(sizes->begin() + first, sizes->begin() + next));
    }
    return true;
  }

  std::optional<Terms> Spell(string_view pattern) {
    Terms shape;
    for (string_view item : absl::StrSplit(pattern, ' ', absl::SkipEmpty())) {
      if (!absl::ConsumeSuffix(&item, kEllipsis)) {
        shape.push_back(AsSize(Evaluate(item)));
        continue;
      }
      const std::optional<Terms>& run = runs_[item];
      if (!run) return std::nullopt;
      for (const Term size : *run) shape.push_back(AsSize(size));
    }
    return shape;
  }

 private:
  void Bind(string_view name, const std::optional<Terms>& run) {
    std::optional<Terms>& bound = runs_[name];
    if (!bound) bound = run;
    if (run && run->size() == 1 && bound->size() == 1) bound->front() = Better(bound->front(), run->front());
  }

  Term Lookup(string_view name) {
    if (int64_t number = 0; absl::SimpleAtoi(name, &number)) return number;
    const bool wants_length = absl::ConsumePrefix(&name, "#");
    const auto bound = runs_.find(name);
    if (bound == runs_.end()) return call_.Scalar(name);
    if (!bound->second) return {};
    return wants_length ? std::ssize(*bound->second) : Product(*bound->second);
  }

  // Strictly from left to right.
  Term Evaluate(string_view expression) {
    const size_t at = expression.find_last_of("+-*/");
    if (at == string_view::npos) return Lookup(expression);
    const Term a = Evaluate(expression.substr(0, at));
    const Term b = Lookup(expression.substr(at + 1));
    const char sign = expression[at];
    return sign == '+' ? a + b : sign == '-' ? a - b : sign == '*' ? a * b : a / b;
  }

  Call& call_;
  absl::flat_hash_map<string_view, std::optional<Terms>> runs_;
};

void Pattern(Call& call) {
  Bindings bindings(call);
  for (auto [name, pattern] : call.step().match) {
    const bool of_elements = absl::ConsumePrefix(&name, "=");
    if (!call.Has(name)) continue;
    const auto sizes = of_elements ? call.List(name) : call.types().Shape(call.facts().type(call.Input(name)));
    if (!bindings.Match(pattern, sizes)) return;
  }
  for (const auto& [output, pattern] : call.step().give) {
    if (const std::optional<Terms> shape = bindings.Spell(pattern)) call.Give(output, *shape);
  }
}

// The sizes that the letters of an equation stand for. A dot stands for its ellipsis.
struct Subscripts {
  bool Match(string_view letters, const Terms& shape) {
    const auto dots = static_cast<size_t>(std::ranges::count(letters, '.'));
    if (dots > 1 || (dots == 1 ? shape.size() + 1 < letters.size() : shape.size() != letters.size())) return false;
    auto next = shape.begin();
    for (const char letter : letters) {
      const Terms run(next, next + (letter == '.' ? shape.size() + 1 - letters.size() : 1));
      next += run.size();
      sizes[letter] = Broadcast(sizes[letter], run);
      ++uses[letter];
    }
    return true;
  }

  // The ellipsis, which sorts first, then the letters that are used once.
  std::string ImplicitResult() const {
    std::string letters;
    for (const auto& [letter, count] : uses) {
      if (letter == '.' || count == 1) letters += letter;
    }
    return letters;
  }

  std::map<char, Terms> sizes;
  std::map<char, int> uses;
};

void Einsum(Call& call) {
  const std::string equation = absl::StrReplaceAll(call.Text("equation"), {{" ", ""}, {kEllipsis, "."}});
  const std::vector<string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<string_view> operands = absl::StrSplit(sides.front(), ',');
  if (sides.size() > 2 || operands.size() != call.operand_count()) return;
  Subscripts subscripts;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Terms> shape = call.Shape(i);
    if (!shape && operands[i].find('.') != string_view::npos) return;
    if (!subscripts.Match(operands[i], shape.value_or(Terms(operands[i].size())))) return;
  }
  Terms result;
  for (const char letter : sides.size() == 2 ? std::string(sides.back()) : subscripts.ImplicitResult()) {
    if (letter != '.' && !subscripts.sizes.contains(letter)) return;
    result.insert(result.end(), subscripts.sizes[letter].begin(), subscripts.sizes[letter].end());
  }
  call.Give(result);
}

constexpr NamedRule kRules[] = {{"pattern", Pattern}, {"einsum", Einsum}};

}  // namespace

std::span<const NamedRule> PatternRules() { return kRules; }

}  // namespace oplens::inference
