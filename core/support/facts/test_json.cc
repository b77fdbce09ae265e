#include "core/support/facts/test_json.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>

#include "core/base/suggestion.h"
#include "core/support/facts/evaluator.h"

namespace oplens {
namespace {

using nlohmann::json;

void CheckName(const Measure& measure, const Profile& profile) {
  const Fact& fact = *measure.fact;
  if (measure.name.empty() != (fact.names == Names::kNothing)) {
    ThrowMalformed("the fact \"", fact.name, measure.name.empty() ? "\" needs a" : "\" takes no", " \"name\"");
  }
  if (fact.names == Names::kFold) {
    ExpectAmong("fold", measure.name, std::vector<string_view>(profile.fold_names.begin(), profile.fold_names.end()));
  }
  if (fact.names == Names::kOption) {
    std::vector<string_view> options;
    for (const auto& [name, value] : profile.options) options.emplace_back(name);
    ExpectAmong("option", measure.name, options);
  }
}

void CheckOperands(const Measure& measure, bool has_each) {
  const Fact& fact = *measure.fact;
  if (fact.takes == Takes::kNode && !measure.of.empty()) ThrowMalformed("the fact \"", fact.name, "\" takes no \"of\"");
  if (fact.takes != Takes::kNode && measure.of.empty() && !has_each) {
    ThrowMalformed("the fact \"", fact.name, "\" needs \"of\", or a rule with \"each\"");
  }
  if (measure.with.has_value() != (fact.takes == Takes::kTwoOperands)) {
    ThrowMalformed("the fact \"", fact.name, measure.with ? "\" takes no" : "\" needs", " \"with\"");
  }
}

Measure ReadMeasure(const json& object, const Profile& profile, bool has_each) {
  const std::string name = TextAt(object, "fact");
  if (name.empty()) ThrowMalformed("a test needs a \"fact\"");
  Measure measure{FindFact(name), OperandRefsAt(object, "of"), std::nullopt, TextAt(object, "name")};
  if (!measure.fact) {
    const std::string guess = DidYouMean(name, FactNames());
    ThrowMalformed("unknown fact \"", name, "\"",
                   guess.empty() ? R"(; an op's option is tested with {"fact": "attribute", "name": ...})" : guess);
  }
  if (Member(object, "with")) measure.with = ParseOperandRef(TextAt(object, "with"));
  if (const json* at = Member(object, "at")) {
    for (const json& index : *at) {
      const std::optional<int64_t> position = WholeNumber(index);
      if (!position) ThrowMalformed("\"at\" must be a whole number or a list of them");
      measure.at.push_back(*position);
    }
  }
  CheckName(measure, profile);
  CheckOperands(measure, has_each);
  return measure;
}

void CheckLiteral(const Literal& literal, Relation relation) {
  const string_view key = kRelationKeys[Index(relation)];
  if (IsMembership(relation) && !literal.is_list) ThrowMalformed("\"", key, "\" needs a list");
  for (const Literal::Item& item : literal.items) {
    if (relation >= Relation::kMin && !std::holds_alternative<double>(item)) {
      ThrowMalformed("\"", key, "\" needs a number");
    }
  }
}

Test ParseTest(const json& object, const Profile& profile, bool has_each) {
  ExpectKeys(object, {"fact", "of", "with", "name", "at", "is", "is_not", "in", "not_in", "min", "max", "above",
                      "below", "multiple_of"});
  Test test{ReadMeasure(object, profile, has_each)};
  for (const auto& [key, limit] : object.items()) {
    const string_view* found = std::ranges::find(kRelationKeys, string_view(key));
    if (found == std::end(kRelationKeys)) continue;
    const auto relation = static_cast<Relation>(found - kRelationKeys);
    if (limit.is_object()) {
      test.comparisons.push_back({relation, ParseMeasure(limit, profile, has_each)});
    } else {
      Literal literal = ParseLiteral(limit);
      CheckLiteral(literal, relation);
      test.comparisons.push_back({relation, std::move(literal)});
    }
  }
  if (test.comparisons.empty()) {
    ThrowMalformed("the test of \"", test.measure.fact->name, "\" needs one of ", absl::StrJoin(kRelationKeys, ", "));
  }
  return test;
}

// "a, b or c".
std::string LimitText(const Literal& literal, Relation relation) {
  const bool is_choice = IsMembership(relation);
  std::string text;
  for (const Literal::Item& item : literal.items) {
    const bool is_last = &item == &literal.items.back();
    absl::StrAppend(&text, text.empty() ? "" : is_last && is_choice ? " or " : ", ", DatumText(ToDatum(item)));
  }
  return literal.is_list && !is_choice ? absl::StrCat("[", text, "]") : text;
}

std::string FillPlaceholder(string_view placeholder, const Rule& rule) {
  const string_view key = placeholder.substr(0, placeholder.find_first_of("0123456789"));
  int wanted = 1;
  if (key.size() < placeholder.size() && !absl::SimpleAtoi(placeholder.substr(key.size()), &wanted)) wanted = 0;
  for (const Tests& row : rule.rows) {
    for (const Test& test : row) {
      for (const auto& [relation, limit] : test.comparisons) {
        const Literal* literal = std::get_if<Literal>(&limit);
        if (literal && kRelationKeys[Index(relation)] == key && --wanted == 0) {
          return LimitText(*literal, relation);
        }
      }
    }
  }
  ThrowMalformed("the sentence has {", placeholder, "}, but no test has such a limit");
}

}  // namespace

OperandRef ParseOperandRef(std::string text) {
  OperandRef ref{std::move(text)};
  const string_view side = string_view(ref.text).substr(0, ref.text.find('['));
  if (side != "inputs" && side != "outputs") return ref;
  ref.kind = side == "inputs" ? OperandRef::Kind::kInputs : OperandRef::Kind::kOutputs;
  string_view index = string_view(ref.text).substr(side.size());
  if (index.empty()) return ref;
  if (!absl::ConsumeSuffix(&index, "]") || !absl::SimpleAtoi(index.substr(1), &ref.position.emplace())) {
    ThrowMalformed("\"", ref.text, "\" is not an operand; write it as ", side, "[0]");
  }
  return ref;
}

std::vector<OperandRef> OperandRefsAt(const json& object, const char* key) {
  std::vector<OperandRef> refs;
  for (std::string& text : TextsAt(object, key)) refs.push_back(ParseOperandRef(std::move(text)));
  return refs;
}

Literal ParseLiteral(const json& value) {
  if (value.is_null() || value.is_object()) ThrowMalformed("expected a value, found ", value.type_name());
  Literal literal{.is_list = value.is_array()};
  for (const json& item : value) {
    if (item.is_boolean()) {
      literal.items.emplace_back(item.get<bool>());
    } else if (item.is_number()) {
      literal.items.emplace_back(item.get<double>());
    } else if (item.is_string()) {
      literal.items.emplace_back(item.get<std::string>());
    } else {
      ThrowMalformed("a list of values cannot hold ", item.type_name());
    }
  }
  return literal;
}

Measure ParseMeasure(const json& object, const Profile& profile, bool has_each) {
  ExpectKeys(object, {"fact", "of", "with", "name", "at"});
  return ReadMeasure(object, profile, has_each);
}

Tests ParseTests(const json& list, const Profile& profile, bool has_each) {
  if (!list.is_array()) ThrowMalformed("expected a list of tests, found ", list.type_name());
  if (list.empty()) ThrowMalformed("a list of tests cannot be empty");
  Tests tests;
  tests.reserve(list.size());
  for (const json& test : list) tests.push_back(ParseTest(test, profile, has_each));
  return tests;
}

std::string FillSentence(string_view sentence, const Rule& rule) {
  constexpr size_t kMostBytes = 4096;
  std::string text;
  while (!sentence.empty()) {
    const size_t open = sentence.find('{');
    const size_t close = sentence.find('}', open);
    absl::StrAppend(&text, sentence.substr(0, close == string_view::npos ? close : open));
    if (text.size() > kMostBytes) ThrowMalformed("a sentence may have at most ", kMostBytes, " bytes");
    if (close == string_view::npos) break;
    text += FillPlaceholder(sentence.substr(open + 1, close - open - 1), rule);
    sentence.remove_prefix(close + 1);
  }
  return text;
}

}  // namespace oplens
