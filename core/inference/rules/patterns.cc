// Rules that name the operands' axes, and spell the results' shapes with those names.

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <functional>
#include <tuple>

#include "core/inference/rules/axes.h"
#include "core/ir/tensor_data.h"

namespace oplens::inference {
namespace {

constexpr string_view kEllipsis = "...";

// Each name stands for a run of sizes: usually one, and absent where even their number is unknown.
class Bindings {
 public:
  explicit Bindings(NodeContext& call) : call_(call) {}

  // False if the sizes are too many or too few.
  bool Match(string_view pattern, const std::optional<Terms>& sizes) {
    return ForEachItem(pattern, sizes, [&](string_view name, const std::optional<Terms>& run) { Bind(name, run); });
  }

  // What the pattern asks for instead of these sizes, going by the names that are bound; absent if they may fit.
  std::optional<std::string> Objection(string_view pattern, const Terms& sizes) {
    std::optional<std::string> objection;
    ForEachItem(pattern, sizes, [&](string_view item, const std::optional<Terms>& run) {
      if (const auto bound = runs_.find(item); item != "_" && bound != runs_.end() && bound->second) {
        const Terms& wanted = *bound->second;
        for (size_t i = 0; run->size() == wanted.size() && i < wanted.size(); ++i)
          DemandEqual(call_, (*run)[i], wanted[i]);
        if (!std::ranges::equal(*run, wanted, std::not_fn(Differ))) {
          objection = run->size() == 1 && wanted.size() == 1
                          ? absl::StrCat(run->front().integer(), " should be ", wanted.front().integer())
                          : absl::StrCat(call_.ListText(*run), " should be ", call_.ListText(wanted));
        }
        return;
      }
      const Term size = Product(*run);
      if (const bool is_most = absl::ConsumePrefix(&item, "<="); is_most || absl::ConsumePrefix(&item, ">=")) {
        const Term limit = Evaluate(item);
        for (const Term member : *run) {
          if (!Differ(member, limit) || (member.integer() < limit.integer()) == is_most) continue;
          objection = absl::StrCat(member.integer(), " should be at ", is_most ? "most " : "least ", limit.integer());
        }
      } else if (absl::ConsumeSuffix(&item, "*?")) {
        const Term factor = Evaluate(item);
        if (!size.is_integer() || !factor.is_integer() || factor.integer() < 1) return;
        if (size.integer() % factor.integer() == 0) return;
        objection = absl::StrCat(size.integer(), " is no multiple of ", factor.integer());
      } else if (item == "1") {
        // A run holds one element only if each of its sizes is 1, whatever the unknown ones are.
        const auto other = std::ranges::find_if(*run, [](Term member) { return Differ(member, 1); });
        if (other != run->end()) objection = absl::StrCat(other->integer(), " should be 1");
      } else if (item != "_") {
        Integers choices;
        for (const string_view choice : absl::StrSplit(item, '|')) {
          const Term wanted = Evaluate(choice);
          if (!Differ(size, wanted)) return;
          if (std::ranges::count(choices, wanted.integer()) == 0) choices.push_back(wanted.integer());
        }
        objection = absl::StrCat(size.integer(), " should be ", absl::StrJoin(choices, " or "));
      }
    });
    return objection;
  }

  using Visit = absl::FunctionRef<void(string_view item, const std::optional<Terms>& run)>;
  static bool ForEachItem(string_view pattern, const std::optional<Terms>& sizes, Visit visit) {
    const absl::InlinedVector<string_view, 6> names = absl::StrSplit(pattern, ' ', absl::SkipEmpty());
    const bool has_run = pattern.find(kEllipsis) != string_view::npos;
    if (sizes && (has_run ? sizes->size() + 1 < names.size() : sizes->size() != names.size())) return false;
    size_t next = 0;
    for (string_view name : names) {
      const bool is_run = absl::ConsumeSuffix(&name, kEllipsis);
      if (!sizes) {
        visit(name, is_run ? std::nullopt : std::optional(Terms(1)));
        continue;
      }
      const size_t first = std::exchange(next, next + (is_run ? sizes->size() + 1 - names.size() : 1));
      visit(name, Terms(sizes->begin() + first, sizes->begin() + next));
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
    if (name.empty() || absl::ascii_isdigit(name.front()) || name.find_first_of("#+-*/|=") != string_view::npos) return;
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

  NodeContext& call_;
  absl::flat_hash_map<string_view, std::optional<Terms>> runs_;
};

std::optional<Terms> LengthOf(NodeContext& call, string_view name) {
  const Model& model = call.model();
  const Attribute* attribute = call.FindAttribute(name);
  if (attribute && attribute->is_list) return Terms{Term(std::ssize(model.items(*attribute)))};
  if (!attribute || attribute->kind != AttributeKind::kTensor) return std::nullopt;
  const std::optional<uint64_t> count = ElementCount(model, model[ConstantId(attribute->word)].type);
  return Terms{count ? Term(static_cast<int64_t>(*count)) : Term()};
}

// A key of `match` names an operand, for its sizes; after `=` a parameter, for its items; or after `#` an attribute,
// for their number.
std::optional<Terms> Matched(NodeContext& call, string_view key) {
  if (absl::ConsumePrefix(&key, "=")) return call.List(key);
  if (absl::ConsumePrefix(&key, "#")) return LengthOf(call, key);
  const ValueId input = call.Input(key);
  return input == kNoValue ? call.ResultShape(key) : call.types().Shape(call.facts().type(input));
}

std::string DescribeMatched(NodeContext& call, string_view key, const Terms& sizes) {
  if (absl::ConsumePrefix(&key, "#")) return absl::StrCat("the length of ", key, " is ", call.ListText(sizes));
  if (absl::ConsumePrefix(&key, "=") || call.Input(key) == kNoValue) {
    return absl::StrCat(key, " is ", call.ListText(sizes));
  }
  return absl::StrCat(key, " ", call.Describe(call.Input(key)));
}

// Gives nothing. The operands must match, with the same size wherever a name recurs. With `any_rank`, one of another
// rank is passed over.
void Fit(NodeContext& call) {
  Bindings bindings(call);
  absl::InlinedVector<std::tuple<string_view, string_view, Terms>, 4> matched;
  for (const auto& [key, pattern] : call.step().match) {
    std::optional<Terms> sizes = Matched(call, key);
    if (!sizes) continue;
    if (bindings.Match(pattern, sizes)) {
      matched.emplace_back(key, pattern, *std::move(sizes));
    } else if (!call.Has("any_rank") && key.front() != '=') {
      const bool has_run = pattern.find(kEllipsis) != string_view::npos;
      return call.Misfit(faults::kOperandRank, DescribeMatched(call, key, *sizes), ", but must have ",
                         has_run ? "at least " : "", std::ranges::count(pattern, ' ') + !has_run, " axes");
    }
  }
  for (const auto& [key, pattern, sizes] : matched) {
    const std::optional<std::string> objection = bindings.Objection(pattern, sizes);
    if (!objection) continue;
    std::string others;
    for (const auto& [other, unused, other_sizes] : matched) {
      if (other != key)
        absl::StrAppend(&others, others.empty() ? ", as " : " and ", DescribeMatched(call, other, other_sizes));
    }
    return call.Misfit(faults::kOperandShapes, DescribeMatched(call, key, sizes), ", where ", *objection, others);
  }
}

void Pattern(NodeContext& call) {
  Bindings bindings(call);
  for (const auto& [key, pattern] : call.step().match) {
    if (call.Has(absl::StripPrefix(key, "=")) && !bindings.Match(pattern, Matched(call, key))) return;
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
    std::map<char, Term> own;
    for (const char letter : letters) {
      const Terms run(next, next + (letter == '.' ? shape.size() + 1 - letters.size() : 1));
      next += run.size();
      if (letter != '.') {
        // A size of 1 broadcasts between operands, but not along the diagonal of one.
        const Term on_diagonal = own.try_emplace(letter, run[0]).first->second;
        const bool misfits =
            uses[letter] > 0 && Differ(sizes[letter][0], run[0]) && sizes[letter][0] != 1 && run[0] != 1;
        if (misfits || Differ(on_diagonal, run[0])) clash = letter;
      }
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
  std::optional<char> clash;  // A letter that stands for two sizes.
};

void Einsum(NodeContext& call) {
  const std::string equation = absl::StrReplaceAll(call.Text("equation"), {{" ", ""}, {kEllipsis, "."}});
  const std::vector<string_view> sides = absl::StrSplit(equation, "->");
  const std::vector<string_view> operands = absl::StrSplit(sides.front(), ',');
  if (equation.empty()) return;
  if (sides.size() > 2 || operands.size() != call.operand_count()) {
    return call.Misfit(faults::kParameterValue, "the equation ", Quoted(call.Text("equation")), " is not one for ",
                       call.operand_count(), call.operand_count() == 1 ? " operand" : " operands");
  }
  Subscripts subscripts;
  for (size_t i = 0; i < operands.size(); ++i) {
    const std::optional<Terms> shape = call.Shape(i);
    if (!shape && operands[i].find('.') != string_view::npos) return;
    if (!subscripts.Match(operands[i], shape.value_or(Terms(operands[i].size())))) {
      return call.Misfit(faults::kOperandRank, call.Describe(i), ", but its subscripts are ", Quoted(operands[i]));
    }
    if (subscripts.clash) {
      call.Misfit(faults::kOperandShapes, call.Describe(i), ", but an earlier axis gives ",
                  Quoted({&*subscripts.clash, 1}), " another size");
    }
  }
  Terms result;
  for (const char letter : sides.size() == 2 ? std::string(sides.back()) : subscripts.ImplicitResult()) {
    if (letter != '.' && !subscripts.sizes.contains(letter)) {
      return call.Misfit(faults::kParameterValue, "the result's subscript ", Quoted({&letter, 1}), " is no operand's");
    }
    result.insert(result.end(), subscripts.sizes[letter].begin(), subscripts.sizes[letter].end());
  }
  call.Give(result);
}

constexpr NamedRule kPatternRules[] = {{"pattern", Pattern}, {"fit", Fit}, {"einsum", Einsum}};

}  // namespace

std::span<const NamedRule> PatternRules() { return kPatternRules; }

}  // namespace oplens::inference
