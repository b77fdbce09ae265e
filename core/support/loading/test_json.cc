// Reads the tests of a profile.
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <re2/re2.h>

#include "core/catalog/roles.h"
#include "core/support/loading/profile_reader.h"

namespace oplens {
namespace {

void CheckOperands(const Measure& measure, bool has_each) {
  const Takes takes = measure.fact->takes;
  const auto expect = [&](bool fits, string_view complaint) {
    if (!fits) ThrowMalformed("the fact \"", measure.fact->name, "\" ", complaint);
  };
  expect(takes != Takes::kNode || measure.of.empty(), "takes no \"of\"");
  expect(takes == Takes::kNode || takes == Takes::kOperandOrNode || !measure.of.empty() || has_each,
         R"(needs "of", or a rule with "each")");
  expect(measure.with.has_value() == (takes == Takes::kTwoOperands),
         measure.with ? "takes no \"with\"" : "needs \"with\"");
}

bool GivesNumbers(const Measure& measure) {
  const Gives gives = measure.fact->gives;
  return gives == Gives::kNumber || gives == Gives::kNumbers || gives == Gives::kAnything || measure.Has(Key::kReduce);
}

// Whether the key can work on what the measure's earlier keys leave.
bool TakesKey(const Measure& measure, Key key, const json& value) {
  const Fact& fact = *measure.fact;
  if (key == Key::kBatch || key == Key::kOpen)
    return fact.name == "shape" || (key == Key::kOpen && fact.name == "rank");
  if (key == Key::kIgnoring || fact.gives == Gives::kBool) return key == Key::kIgnoring;
  const bool is_count = key == Key::kReduce && value == "count";
  return GivesNumbers(measure) || Picks(key) || is_count || (key == Key::kDefault && fact.gives == Gives::kTexts);
}

void CheckKeyLiteral(const Fact& fact, Key key, const json& value) {
  constexpr string_view kReductions[] = {"product", "sum", "min", "max", "count"};
  constexpr string_view kRoundings[] = {"up", "down"};
  const auto expect = [&](bool fits, string_view what) {
    if (!fits) ThrowMalformed("\"", kKeyNames[Index(key)], "\" must be ", what);
  };
  const auto is_whole = [](const json& item) { return WholeNumber(item).has_value(); };
  const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
  if (key == Key::kIgnoring) return expect(std::ranges::all_of(value, &json::is_string), "a list of attributes");
  if (key == Key::kSort) return expect(value.is_boolean(), "true or false");
  if (key == Key::kFrom || key == Key::kTo) return expect(is_whole(value), "a whole number");
  if (key == Key::kReduce) return ExpectAmong("reduce", text, kReductions);
  if (key == Key::kRound) return ExpectAmong("round", text, kRoundings);
  if (key == Key::kDefault && fact.gives == Gives::kTexts) return expect(value.is_string(), "text");
  if (key == Key::kDefault && fact.gives == Gives::kAnything) return expect(!value.is_array(), "a single number");
  if (!Picks(key)) return expect(value.is_number(), "a number");
  if (!value.is_string()) return expect(std::ranges::all_of(value, is_whole), "a whole number or a list of them");
  const bool is_spatial = absl::StrContains("DHW", FindByName<AxisRole>("axis role", kAxisRoles, text).letters[0]);
  const bool is_window = std::ranges::count(fact.details.needs_any_role, "strides") > 0;
  expect(absl::EndsWith(fact.name, "shape") || (is_window && is_spatial), "a number for this fact");
}

void CheckLimit(Relation relation, const json& limit) {
  const auto expect = [&](bool fits, string_view what) {
    if (!fits) ThrowMalformed("\"", kRelationKeys[Index(relation)], "\" needs ", what);
  };
  expect(limit.is_array() || (!IsMembership(relation) && relation < Relation::kBroadcastsTo), "a list");
  expect(relation < Relation::kMin || std::ranges::all_of(limit, &json::is_number), "a number");
  expect(relation != Relation::kStartsWith || limit.is_string(), "one text");
}

}  // namespace

Literal ParseLiteral(const json& value) {
  if (value.is_null() || value.is_object()) ThrowMalformed("expected a value, found ", value.type_name());
  Literal literal{.is_list = value.is_array()};
  for (const json& item : value) {
    if (item.is_null() || item.is_structured()) ThrowMalformed("a list of values cannot hold ", item.type_name());
    literal.items.push_back(item.is_boolean()  ? Literal::Item(item.get<bool>())
                            : item.is_number() ? Literal::Item(item.get<double>())
                                               : Literal::Item(item.get<std::string>()));
  }
  return literal;
}

OperandRef TestReader::ReadOperand(std::string text) {
  using enum OperandRef::Kind;
  static const LazyRE2 kForm = {
      R"(([^\[]*?)(\.inputs|\.outputs)?(?:\[(-?\d{1,9})(:(?::([1-9]\d{0,8}))?)?\])?(\[each\])?)"};
  std::string name, port, first, range, step, each;
  const bool has_form = RE2::FullMatch(text, *kForm, &name, &port, &first, &range, &step, &each);
  const bool is_single = !first.empty() && range.empty();
  if (!has_form || (each.empty() ? !step.empty() : is_single)) {
    name = text.substr(0, text.find('['));
    ThrowMalformed("\"", text, "\" is not an operand; write it as ", name, "[0], ", name, "[1:] or ", name,
                   "[1::2][each]");
  }
  if (!each.empty() && !has_each_) ThrowMalformed("[each] needs a rule with \"each\"");
  // "indices.producer.inputs" names the operand whose producer is meant.
  static const LazyRE2 kLastProducer = {R"((^|\.)producer$)"};
  std::string reader = name;
  int32_t producers = 0;
  while (port == ".inputs" && RE2::Replace(&reader, *kLastProducer, "")) ++producers, name = "producer";
  if (producers > 0 && !reader.empty()) CheckPart(OpPart::kOperand, reader);
  constexpr string_view kGroups[] = {"inputs", "outputs", "intermediates", "first_access", "producer.inputs"};
  const string_view* group = std::ranges::find(kGroups, name + port);
  const auto kind = group != std::end(kGroups) ? OperandRef::Kind(group - kGroups + 1)
                    : port.empty()             ? kNamed
                    : port == ".inputs"        ? kGraphInputs
                                               : kGraphOutputs;
  if (group == std::end(kGroups)) CheckPart(kind == kNamed ? OpPart::kOperand : OpPart::kAttribute, name);
  if (kind == kProducerInputs) name = reader;
  return {std::move(text),
          kind,
          name,
          first.empty() ? 0 : std::stoi(first),
          step.empty() ? 1 : std::stoi(step),
          is_single,
          !each.empty(),
          producers};
}

std::vector<OperandRef> TestReader::OperandsAt(const json& object, const char* key) {
  std::vector<OperandRef> refs;
  for (std::string& text : TextsAt(object, key)) refs.push_back(ReadOperand(std::move(text)));
  return refs;
}

Measure TestReader::ReadMeasure(const json& object, int depth, const char* part) {
  constexpr int kDeepest = 3;  // Of measures inside the keys of a measure.
  if (depth > kDeepest) ThrowMalformed("measures may be nested at most ", kDeepest, " deep");
  ExpectKeysOf(object, part);
  const std::string name = TextAt(object, "fact");
  if (name.empty()) ThrowMalformed("a test needs a \"fact\"");
  std::vector<string_view> known;
  for (const Fact& fact : AllFacts()) known.push_back(fact.name);
  if (std::ranges::count(known, name) == 0) {
    ThrowMalformed("unknown fact \"", name, R"(" (an op's option is tested with {"fact": "attribute", "name": ...}))",
                   DidYouMean(name, known));
  }
  Measure measure{&FindByName("fact", AllFacts(), name), OperandsAt(object, "of"), {}, TextAt(object, "name")};
  if (Member(object, "with")) measure.with = ReadOperand(TextAt(object, "with"));
  for (const string_view& key_name : kKeyNames) {
    const json* value = Member(object, key_name.data());
    if (!value) continue;
    const auto key = static_cast<Key>(&key_name - kKeyNames);
    if (!TakesKey(measure, key, *value)) ThrowMalformed("the fact \"", name, "\" takes no \"", key_name, "\"");
    if (value->is_object() && (Picks(key) || Calculates(key))) {
      measure.steps.push_back({key, ReadMeasure(*value, depth + 1)});
      if (GivesNumbers(std::get<Measure>(measure.steps.back().argument))) continue;
      ThrowMalformed("\"", key_name, "\" needs a fact that gives numbers");
    }
    CheckKeyLiteral(*measure.fact, key, *value);
    measure.steps.push_back({key, ParseLiteral(*value)});
  }
  if (measure.Has(Key::kAt) + measure.Has(Key::kSkip) + (measure.Has(Key::kFrom) || measure.Has(Key::kTo)) > 1) {
    ThrowMalformed(R"(items are picked by only one of "at", "skip", and "from" with "to")");
  }
  for (const std::string& ignored : TextsAt(object, "ignoring")) CheckPart(OpPart::kAttribute, ignored);
  CheckName(measure);
  CheckOperands(measure, has_each_);
  CheckFits(measure);
  return measure;
}

Test TestReader::ReadTest(const json& object) {
  Test test{ReadMeasure(object, 1, "test")};
  for (const auto& [key, limit] : object.items()) {
    const string_view* found = std::ranges::find(kRelationKeys, string_view(key));
    if (found == std::end(kRelationKeys)) continue;
    const auto relation = static_cast<Relation>(found - kRelationKeys);
    test.comparisons.push_back({relation, limit.is_object() ? Argument(ReadMeasure(limit)) : ParseLiteral(limit)});
    if (limit.is_object()) continue;
    CheckLimit(relation, limit);
    for (const Literal::Item& value : ParseLiteral(limit).items) CheckValue(test.measure, relation, value);
  }
  if (test.comparisons.empty()) {
    ThrowMalformed("the test of \"", test.measure.fact->name, "\" needs one of ", absl::StrJoin(kRelationKeys, ", "));
  }
  return test;
}

Tests TestReader::ReadTests(const json& list) {
  if (!list.is_array()) ThrowMalformed("expected a list of tests, found ", list.type_name());
  if (list.empty()) ThrowMalformed("a list of tests cannot be empty");
  Tests tests;
  for (const json& test : list) tests.push_back(ReadTest(test));
  return tests;
}

}  // namespace oplens
