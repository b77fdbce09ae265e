#include "core/inference/rules/rules.h"

#include <cmath>

namespace oplens::inference {
namespace {

using Operands = std::span<const Term>;

Term Less(Term a, Term b) {
  if (IsAtMost(b, a)) return 0;
  return (a.is_number() && b.is_number()) || IsAtMost(a + 1, b) ? Term(1) : Term();
}

Term Equal(Term a, Term b) {
  if (a.is_number() && b.is_number()) return IsAtMost(a, b) && IsAtMost(b, a);
  return a == b ? Term(1) : Less(a, b) == 1 || Less(b, a) == 1 ? Term(0) : Term();
}

Term AtMost(Term a, Term b) { return IsAtMost(a, b) ? Term(1) : Less(b, a) == 1 ? Term(0) : Term(); }
Term Max(Term a, Term b) { return IsAtMost(a, b) ? b : IsAtMost(b, a) ? a : Term(); }
Term Min(Term a, Term b) { return IsAtMost(a, b) ? a : IsAtMost(b, a) ? b : Term(); }
Term And(Term a, Term b) { return a == 0 || b == 0 ? Term(0) : a == b ? a : Term(); }
Term Or(Term a, Term b) { return a == 1 || b == 1 ? Term(1) : a == b ? a : Term(); }

// The conventions differ for negative operands, so those stay unknown.
Term Quotient(Term a, Term b) {
  return !a.is_real() && !b.is_real() && IsAtMost(0, a) && IsAtMost(0, b) ? a / b : Term();
}
Term Remainder(Term a, Term b) { return a - Quotient(a, b) * b; }

Term Floor(Term a) { return a.is_real() ? Term::Real(std::floor(a.real())) : a; }

template <Term (*kCombine)(Term, Term)>
Term Chain(Operands operands) {
  Term result = operands.front();
  for (const Term operand : operands.subspan(1)) result = kCombine(result, operand);
  return result;
}

Term Select(Operands x) {
  if (x.size() != 3) return {};
  return x[0] == 0 ? x[2] : x[0] == 1 || x[1] == x[2] ? x[1] : Term();
}

// Each is given at least one operand.
constexpr std::pair<string_view, Fold> kFolds[] = {
    {"copy", [](Operands x) { return x[0]; }},
    {"negate", [](Operands x) { return 0 - x[0]; }},
    {"abs", [](Operands x) { return Max(x[0], 0 - x[0]); }},
    {"floor", [](Operands x) { return Floor(x[0]); }},
    {"ceil", [](Operands x) { return 0 - Floor(0 - x[0]); }},
    {"not", [](Operands x) { return 1 - x[0]; }},
    {"add", Chain<(operator+)>},
    {"subtract", Chain<(operator-)>},
    {"multiply", Chain<(operator*)>},
    {"divide", Chain<(operator/)>},
    {"quotient", Chain<Quotient>},
    {"remainder", Chain<Remainder>},
    {"max", Chain<Max>},
    {"min", Chain<Min>},
    {"and", Chain<And>},
    {"or", Chain<Or>},
    {"equal", Chain<Equal>},
    {"less", Chain<Less>},
    {"at_most", Chain<AtMost>},
    {"greater", [](Operands x) { return Less(x.back(), x.front()); }},
    {"at_least", [](Operands x) { return AtMost(x.back(), x.front()); }},
    {"select", Select},
};

}  // namespace

ShapeRule FindRule(string_view name) {
  for (const auto family : {MathRules, LayoutRules, IndexRules, SliceRules, WindowRules, PatternRules, SourceRules,
                            ContainerRules, ControlRules, HandleRules, FitRules}) {
    for (const NamedRule& candidate : family()) {
      if (candidate.name == name) return candidate.rule;
    }
  }
  ThrowMalformed("the catalog names the unknown shape rule \"", name, "\"");
}

Fold FindFold(string_view name) {
  for (const auto& [candidate, fold] : kFolds) {
    if (candidate == name) return fold;
  }
  ThrowMalformed("the catalog names the unknown fold \"", name, "\"");
}

}  // namespace oplens::inference
