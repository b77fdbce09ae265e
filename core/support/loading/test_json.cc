#include "core/support/loading/test_json.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "core/base/suggestion.h"
#include "core/catalog/roles.h"
#include "core/support/facts/wording.h"

namespace oplens {
namespace {

using nlohmann::json;

constexpr int kDeepest = 3;  // Of measures inside the keys of a measure.
constexpr string_view kReductions[] = {"product", "sum", "min", "max", "count"};
constexpr string_view kRoundings[] = {"up", "down"};
constexpr string_view kBounds[] = {"begin", "end"};

void ExpectMeasureKeys(const json& object, std::span<const string_view> further) {
  std::vector<string_view> keys = {"fact", "of", "with", "name"};
  keys.insert(keys.end(), std::begin(kKeyNames), std::end(kKeyNames));
  keys.insert(keys.end(), further.begin(), further.end());
  ExpectKeys(object, keys);
}

void CheckName(const Measure& measure, const Profile& profile) {
  const Fact& fact = *measure.fact;
  if (measure.name.empty() != (fact.names == Names::kNothing)) {
    ThrowMalformed("the fact \"", fact.name, measure.name.empty() ? "\" needs a" : "\" takes no", " \"name\"");
  }
  if (fact.names == Names::kFold) {
    ExpectAmong("fold", measure.name, std::vector<string_view>(profile.fold_names.begin(), profile.fold_names.end()));
  }
  if (fact.names == Names::kBound) ExpectAmong("bound", measure.name, kBounds);
  if (fact.names == Names::kOption) {
    std::vector<string_view> options;
    for (const auto& [name, value] : profile.options) options.emplace_back(name);
    ExpectAmong("option", measure.name, options);
  }
}

void CheckOperands(const Measure& measure, bool has_each) {
  const Fact& fact = *measure.fact;
  if (fact.takes == Takes::kNode && !measure.of.empty()) ThrowMalformed("the fact \"", fact.name, "\" takes no \"of\"");
  if (fact.takes != Takes::kNode && fact.takes != Takes::kOperandOrNode && measure.of.empty() && !has_each) {
    ThrowMalformed("the fact \"", fact.name, "\" needs \"of\", or a rule with \"each\"");
  }
  const auto follows_each = [](const OperandRef& ref) { return ref.follows_each; };
  if (!has_each && std::ranges::any_of(measure.of, follows_each)) ThrowMalformed("[each] needs a rule with \"each\"");
  if (measure.with.has_value() != (fact.takes == Takes::kTwoOperands)) {
    ThrowMalformed("the fact \"", fact.name, measure.with ? "\" takes no" : "\" needs", " \"with\"");
  }
}

bool GivesNumbers(const Measure& measure) {
  const Gives gives = measure.fact->gives;
  return gives == Gives::kNumber || gives == Gives::kNumbers || gives == Gives::kAnything || measure.Has(Key::kReduce);
}

void CheckStepLiteral(const Measure& measure, Key key, const json& value) {
  const auto expect = [&](bool fits, string_view what) {
    if (!fits) ThrowMalformed("\"", kKeyNames[Index(key)], "\" must be ", what);
  };
  const auto is_whole = [](const json& item) { return WholeNumber(item).has_value(); };
  switch (key) {
    case Key::kIgnoring:
      return expect(std::all_of(value.begin(), value.end(), std::mem_fn(&json::is_string)), "a list of attributes");
    case Key::kSort:
      return expect(value.is_boolean(), "true or false");
    case Key::kAt:
    case Key::kSkip: {
      if (!value.is_string())
        return expect(std::all_of(value.begin(), value.end(), is_whole), "a whole number or a list of them");
      std::vector<string_view> roles;
      for (const AxisRole& role : kAxisRoles) roles.push_back(role.name);
      ExpectAmong("axis role", value.get<std::string>(), roles);
      const bool is_window = std::ranges::count(measure.fact->needs_any_role, "strides") > 0;
      const bool is_spatial = absl::StrContains("DHW", FindAxisRole(value.get<std::string>())->letters[0]);
      return expect(absl::EndsWith(measure.fact->name, "shape") || (is_window && is_spatial), "a number for this fact");
    }
    case Key::kFrom:
    case Key::kTo:
      return expect(is_whole(value), "a whole number");
    case Key::kDefault:
      if (measure.fact->gives == Gives::kTexts) return expect(value.is_string(), "text");
      return expect(measure.fact->gives == Gives::kAnything ? !value.is_array() : value.is_number(), "a single number");
    case Key::kReduce:
    case Key::kRound:
      expect(value.is_string(), "text");
      return ExpectAmong(kKeyNames[Index(key)], value.get<std::string>(),
                         key == Key::kReduce ? std::span<const string_view>(kReductions) : kRoundings);
    default:
      return expect(value.is_number(), "a number");
  }
}

void CheckSteps(const Measure& measure) {
  const Fact& fact = *measure.fact;
  for (const auto& [key, argument] : measure.steps) {
    const bool counts = key == Key::kReduce && std::get<Literal>(argument).items[0] == Literal::Item("count");
    const bool takes_text = key == Key::kIgnoring || (key >= Key::kAt && key <= Key::kTo) || counts ||
                            (key == Key::kDefault && fact.gives == Gives::kTexts);
    const bool fits = key == Key::kBatch || key == Key::kOpen
                          ? fact.name == "shape" || (key == Key::kOpen && fact.name == "rank")
                      : key >= Key::kTimes ? GivesNumbers(measure)
                                           : takes_text || GivesNumbers({&fact});
    if (!fits || (fact.gives == Gives::kBool && key != Key::kIgnoring)) {
      ThrowMalformed("the fact \"", fact.name, "\" takes no \"", kKeyNames[Index(key)], "\"");
    }
  }
  if (measure.Has(Key::kAt) + measure.Has(Key::kSkip) + (measure.Has(Key::kFrom) || measure.Has(Key::kTo)) > 1) {
    ThrowMalformed(R"(items are picked by only one of "at", "skip", and "from" with "to")");
  }
}

Measure ReadMeasure(const json& object, const Profile& profile, bool has_each, int depth = 1) {
  if (depth > kDeepest) ThrowMalformed("measures may be nested at most ", kDeepest, " deep");
  const std::string name = TextAt(object, "fact");
  if (name.empty()) ThrowMalformed("a test needs a \"fact\"");
  Measure measure{FindFact(name), OperandRefsAt(object, "of"), std::nullopt, TextAt(object, "name")};
  if (!measure.fact) {
    ThrowMalformed("unknown fact \"", name, R"(" (an op's option is tested with {"fact": "attribute", "name": ...}))",
                   DidYouMean(name, FactNames()));
  }
  if (Member(object, "with")) measure.with = ParseOperandRef(TextAt(object, "with"));
  for (const string_view& key_name : kKeyNames) {
    const json* value = Member(object, key_name.data());
    if (!value) continue;
    const auto key = static_cast<Key>(&key_name - kKeyNames);
    if (!value->is_object() || !((key >= Key::kAt && key <= Key::kTo) || (key >= Key::kTimes && key <= Key::kOver))) {
      CheckStepLiteral(measure, key, *value);
      measure.steps.push_back({key, ParseLiteral(*value)});
      continue;
    }
    ExpectMeasureKeys(*value, {});
    Measure inner = ReadMeasure(*value, profile, has_each, depth + 1);
    if (!GivesNumbers(inner)) ThrowMalformed("\"", key_name, "\" needs a fact that gives numbers");
    measure.steps.push_back({key, std::move(inner)});
  }
  CheckSteps(measure);
  CheckName(measure, profile);
  CheckOperands(measure, has_each);
  return measure;
}

void CheckLiteral(const Literal& literal, Relation relation) {
  const string_view key = kRelationKeys[Index(relation)];
  if ((IsMembership(relation) || relation >= Relation::kBroadcastsTo) && !literal.is_list)
    ThrowMalformed("\"", key, "\" needs a list");
  for (const Literal::Item& item : literal.items) {
    if (relation >= Relation::kMin && !std::holds_alternative<double>(item)) {
      ThrowMalformed("\"", key, "\" needs a number");
    }
    if (relation == Relation::kStartsWith && (literal.is_list || !std::holds_alternative<std::string>(item))) {
      ThrowMalformed("\"", key, "\" needs one text");
    }
  }
}

Test ParseTest(const json& object, const Profile& profile, bool has_each) {
  ExpectMeasureKeys(object, kRelationKeys);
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
  std::vector<std::string> words;
  words.reserve(literal.items.size());
  for (const Literal::Item& item : literal.items) words.push_back(DatumText(ToDatum(item)));
  return literal.is_list && !IsMembership(relation) ? absl::StrCat("[", absl::StrJoin(words, ", "), "]")
                                                    : JoinWords(words, "or");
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
  using enum OperandRef::Kind;
  OperandRef ref{std::move(text)};
  string_view rest = ref.text;
  ref.follows_each = absl::ConsumeSuffix(&rest, "[each]");
  string_view name = rest.substr(0, rest.find('['));
  rest.remove_prefix(name.size());
  ref.kind = name == "inputs"                         ? kInputs
             : name == "outputs"                      ? kOutputs
             : name == "intermediates"                ? kIntermediates
             : name == "first_access"                 ? kFirstAccess
             : name == "producer.inputs"              ? kProducerInputs
             : absl::ConsumeSuffix(&name, ".inputs")  ? kGraphInputs
             : absl::ConsumeSuffix(&name, ".outputs") ? kGraphOutputs
                                                      : kNamed;
  ref.name = std::string(name);
  if (rest.empty()) return ref;
  const bool is_closed = absl::ConsumeSuffix(&rest, "]");
  const std::vector<string_view> parts = absl::StrSplit(rest.substr(1), ':');
  ref.is_single = parts.size() == 1;
  const bool is_range =
      parts.size() == 2 || (parts.size() == 3 && ref.follows_each && absl::SimpleAtoi(parts[2], &ref.step));
  if (!is_closed || !absl::SimpleAtoi(parts[0], &ref.first) || ref.step < 1 ||
      (ref.is_single ? ref.follows_each : !is_range || !parts[1].empty())) {
    ThrowMalformed("\"", ref.text, "\" is not an operand; write it as ", name, "[0], ", name, "[1:] or ", name,
                   "[1::2][each]");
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
  ExpectMeasureKeys(object, {});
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
