// Reads a profile's rules.
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include "core/support/loading/profile_reader.h"
#include "core/support/place/placer.h"
#include "core/validation/fault.h"

namespace oplens {
namespace {

// In the order of kListedRule and its neighbours.
constexpr std::pair<const char*, const char*> kEngineRules[kEngineRuleCount] = {
    {"op-listed", "The backend must have an implementation of the op."},
    {"op-version", "The op's version must be one that this release of the runtime knows."},
    {"op-lowering", "The profile must know what the backend turns the node into."},
    {"op-body", "The backend must take every node of the function or graphs that the node runs."},
    {"file-fault", "The file has a fault, and the profile does not say whether the runtime survives it."},
};

Verdict VerdictAt(const json& object, const char* key) {
  return ChoiceAt(object, key, {"unsupported", "unknown"}) == 0 ? Verdict::kUnsupported : Verdict::kUnknown;
}

// "{max}" is the first such limit of the rule's rows, "{max2}" the second, and so on.
std::string FillPlaceholder(string_view placeholder, const Rule& rule) {
  const string_view key = placeholder.substr(0, placeholder.find_first_of("0123456789"));
  int wanted = 1;
  if (key.size() < placeholder.size() && !absl::SimpleAtoi(placeholder.substr(key.size()), &wanted)) wanted = 0;
  for (const Test& test : std::views::join(rule.rows)) {
    for (const auto& [relation, limit] : test.comparisons) {
      const Literal* literal = std::get_if<Literal>(&limit);
      if (!literal || kRelationKeys[Index(relation)] != key || --wanted != 0) continue;
      std::vector<std::string> words;
      for (const Datum& item : ToReading(*literal).items) words.push_back(DatumText(item));
      return literal->is_list && !IsMembership(relation) ? absl::StrCat("[", absl::StrJoin(words, ", "), "]")
                                                         : JoinWords(words, "or");
    }
  }
  ThrowMalformed("the sentence has {", placeholder, "}, but no test has such a limit");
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

void ReadCheck(ProfileReader& reader, const json& object, Rule& rule) {
  ExpectKeysOf(object, "rule");
  const json::array_t& rows = ArrayAt(object, "one_of");
  const std::string pass = TextAt(object, "pass");
  rule.faults = TextsAt(object, "faults");
  const bool refuses = FlagAt(object, "refuse").value_or(false);
  if (object.contains("require") + !rows.empty() + refuses + !rule.faults.empty() + !pass.empty() != 1) {
    ThrowMalformed(R"(needs exactly one of "require", "one_of", "refuse", "faults" and "pass")");
  }
  for (const std::string& kind : rule.faults)
    rule.says = std::string(FindByName("kind of fault", FaultKinds(), kind).says);
  if (rule.faults.size() > 1) rule.says = "The file must be sound.";
  rule.if_faults = TextsAt(object, "if_faults");
  for (const std::string& kind : rule.if_faults) FindByName("kind of fault", FaultKinds(), kind);
  const auto read_selector = [&](const json& from, Selector& selector) {
    ExpectKeysOf(from, "selector");
    reader.ReadSelector(from, selector, false);
  };
  if (const json* selector = Member(object, "if_any")) read_selector(*selector, rule.if_any.emplace());
  for (const json& optimiser : ArrayAt(object, "if_rounds")) {
    if (!optimiser.is_array()) ThrowMalformed(R"("if_rounds" is a list of lists)");
    std::vector<Selector>& changed = rule.if_rounds.emplace_back();
    for (const json& selector : optimiser) read_selector(selector, changed.emplace_back());
  }
  if (rule.faults.empty() && (!rule.if_faults.empty() || !rule.if_rounds.empty()))
    ThrowMalformed(R"("if_faults" and "if_rounds" go only with "faults")");
  if (!pass.empty() && rule.if_any) ThrowMalformed(R"("if_any" does not go with "pass")");
  if (!pass.empty()) rule.placing = &FindByName("pass", PlacingKinds(), pass);
  if (const json* keep = Member(object, "keep")) {
    rule.keep = std::clamp<int64_t>(WholeNumber(*keep).value_or(0), 0, INT32_MAX);
    if (!rule.placing || rule.keep == 0) ThrowMalformed(R"("keep" is a pass's count, from 1)");
  }

  rule.is_of_model = TextsAt(object, "ops") == std::vector<std::string>{"model"};
  TestReader tests =
      rule.is_of_model ? TestReader(reader.profile, rule) : reader.ReadSelector(object, rule, rule.has_tests());
  if (rule.is_of_model) rule.when = tests.TestsAt(object, "when");
  rule.each = tests.OperandsAt(object, "each");
  if (!rule.each.empty() && !rule.has_tests())
    ThrowMalformed(R"("each" goes only with "require", "one_of" or "refuse")");
  if (object.contains("require")) rule.rows.push_back(tests.TestsAt(object, "require"));
  for (const json& row : rows) rule.rows.push_back(tests.ReadTests(row));
  for (const json& shown : ArrayAt(object, "shows")) rule.shows.push_back(tests.ReadMeasure(shown));
  rule.otherwise = VerdictAt(object, "otherwise");
  rule.reach = Rule::Reach(ChoiceAt(object, "refuses", {"node", "graph", "model"}));
  rule.takes_none = FlagAt(object, "takes_none").value_or(false);
  if (rule.takes_none && rule.reach == Rule::Reach::kNode) ThrowMalformed(R"("takes_none" needs "refuses")");
  rule.stands_for_unlisted = FlagAt(object, "unlisted").value_or(false);
  // An op that the backend lacks can still keep it from taking the model at all.
  rule.unlisted_too |= rule.reach == Rule::Reach::kModel || rule.stands_for_unlisted || !rule.faults.empty();
}

void ReadRule(ProfileReader& reader, const json& object, Outcome default_effect) {
  const Outcome effects[] = {default_effect, Outcome::kFails, Outcome::kWrongResults, Outcome::kRuns};
  constexpr Phase kPhases[] = {Phase::kPrepare, Phase::kLoad, Phase::kRun};
  std::vector<Rule>& rules = reader.profile.rules;
  const auto own = std::ranges::find(rules.begin(), rules.begin() + kEngineRuleCount, TextAt(object, "id"), &Rule::id);
  const bool is_engines = own != rules.begin() + kEngineRuleCount;
  Rule& rule = is_engines ? *own : rules.emplace_back();
  rule.id = TextAt(object, "id");
  is_engines ? ExpectKeys(object, {"id", "effect", "checked_at", "says", "hint", "hint_when", "source"})
             : ReadCheck(reader, object, rule);

  rule.effect = effects[ChoiceAt(object, "effect", {"falls_back", "fails", "wrong_results", "runs"})];
  if (rule.effect == Outcome::kRuns && rule.faults.empty())
    ThrowMalformed(R"(only a rule on "faults" can be harmless)");
  if (rule.is_of_model && (rule.effect == Outcome::kFallsBack || !rule.has_tests())) {
    ThrowMalformed(R"(a rule of the "model" needs tests, and the "effect" "fails" or "wrong_results")");
  }
  rule.checked_at = kPhases[ChoiceAt(object, "checked_at", {"prepare", "load", "run"})];
  if (!TextAt(object, "says").empty()) rule.says = FillSentence(TextAt(object, "says"), rule);
  if (rule.says.empty()) ThrowMalformed("needs a sentence, under \"says\"");
  rule.hint = FillSentence(TextAt(object, "hint"), rule);
  rule.hint_when = TestReader(reader.profile, rule).TestsAt(object, "hint_when");
  rule.source = reader.ReadSource(object);
}

}  // namespace

void ReadRules(ProfileReader& reader) {
  const Outcome effect = reader.profile.partitioning == Partitioning::kNone ? Outcome::kFails : Outcome::kFallsBack;
  std::vector<Rule>& rules = reader.profile.rules;
  for (const auto& [id, says] : kEngineRules) rules.emplace_back(Rule{{.all_listed = true}, id, says}).effect = effect;
  rules[Index(kListedRule)].otherwise = VerdictAt(reader.document, "unlisted");
  for (const RuleId id : {kLoweringRule, kFaultRule}) rules[Index(id)].otherwise = Verdict::kUnknown;
  rules[Index(kFaultRule)].effect = Outcome::kFails;
  reader.ForEachById("rules", "rule", [&](const json& object) { ReadRule(reader, object, effect); });
}

}  // namespace oplens
