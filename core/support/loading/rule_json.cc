// Reads a profile's rules.
#include "core/base/suggestion.h"
#include "core/support/loading/profile_reader.h"
#include "core/support/loading/test_json.h"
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

Verdict VerdictAt(const nlohmann::json& object, const char* key) {
  return ChoiceAt(object, key, {"unsupported", "unknown"}) == 0 ? Verdict::kUnsupported : Verdict::kUnknown;
}

}  // namespace

Outcome ProfileReader::DefaultEffect() const {
  return profile_.partitioning == Partitioning::kNone ? Outcome::kFails : Outcome::kFallsBack;
}

void ProfileReader::ReadCheck(const json& object, Rule& rule) {
  ExpectKeys(object, {"id",      "ops",        "except", "unlisted", "each",      "when",      "require", "one_of",
                      "refuse",  "faults",     "pass",   "keep",     "shows",     "otherwise", "effect",  "checked_at",
                      "refuses", "takes_none", "says",   "hint",     "hint_when", "source"});
  const json* require = Member(object, "require");
  const json::array_t& rows = ArrayAt(object, "one_of");
  const std::string pass = TextAt(object, "pass");
  rule.faults = TextsAt(object, "faults");
  const bool refuses = FlagAt(object, "refuse").value_or(false);
  if ((require != nullptr) + !rows.empty() + refuses + !rule.faults.empty() + !pass.empty() != 1) {
    ThrowMalformed(R"(needs exactly one of "require", "one_of", "refuse", "faults" and "pass")");
  }
  for (const std::string& kind : rule.faults) FindByName("kind of fault", FaultKinds(), kind);
  if (!pass.empty()) rule.placing = &FindByName("pass", PlacingKinds(), pass);
  if (const json* keep = Member(object, "keep")) {
    const int64_t count = WholeNumber(*keep).value_or(0);
    if (!rule.placing || count < 1 || count > INT32_MAX) ThrowMalformed(R"("keep" is a pass's count, from 1)");
    rule.keep = count;
  }

  rule.each = OperandRefsAt(object, "each");
  const bool has_each = !rule.each.empty();
  if (has_each && !rule.has_tests()) ThrowMalformed(R"("each" goes only with "require", "one_of" or "refuse")");
  rule.is_of_model = TextsAt(object, "ops") == std::vector<std::string>{"model"};
  if (rule.is_of_model) {
    if (const json* when = Member(object, "when")) rule.when = ParseTests(*when, profile_, false);
  } else {
    rule.has_tests() ? ReadSelector(object, rule, has_each) : ReadOptionalSelector(object, rule);
  }
  if (require) rule.rows.push_back(ParseTests(*require, profile_, has_each));
  for (const json& row : rows) rule.rows.push_back(ParseTests(row, profile_, has_each));
  for (const json& shown : ArrayAt(object, "shows")) rule.shows.push_back(ParseMeasure(shown, profile_, has_each));
  rule.otherwise = VerdictAt(object, "otherwise");
  rule.reach = static_cast<Rule::Reach>(ChoiceAt(object, "refuses", {"node", "graph", "model"}));
  rule.takes_none = FlagAt(object, "takes_none").value_or(false);
  if (rule.takes_none && rule.reach == Rule::Reach::kNode) ThrowMalformed(R"("takes_none" needs "refuses")");
  rule.stands_for_unlisted = FlagAt(object, "unlisted").value_or(false);
  // An op that the backend lacks can still keep it from taking the model at all.
  rule.unlisted_too |= rule.reach == Rule::Reach::kModel || rule.stands_for_unlisted || !rule.faults.empty();
}

void ProfileReader::ReadRule(const json& object, const std::string& id) {
  constexpr Outcome kEffects[] = {Outcome::kFallsBack, Outcome::kFails, Outcome::kWrongResults, Outcome::kRuns};
  constexpr Phase kPhases[] = {Phase::kPrepare, Phase::kLoad, Phase::kRun};
  std::vector<Rule>& rules = profile_.rules;
  const auto own = std::ranges::find(rules.begin(), rules.begin() + kEngineRuleCount, id, &Rule::id);
  const bool is_engines = own != rules.begin() + kEngineRuleCount;
  Rule& rule = is_engines ? *own : rules.emplace_back();
  rule.id = id;
  is_engines ? ExpectKeys(object, {"id", "effect", "checked_at", "says", "hint", "hint_when", "source"})
             : ReadCheck(object, rule);

  rule.effect = kEffects[ChoiceAt(object, "effect", {"falls_back", "fails", "wrong_results", "runs"})];
  if (rule.effect == Outcome::kFallsBack) rule.effect = DefaultEffect();
  if (rule.effect == Outcome::kRuns && rule.faults.empty())
    ThrowMalformed(R"(only a rule on "faults" can be harmless)");
  if (rule.is_of_model && (rule.effect == Outcome::kFallsBack || !rule.has_tests())) {
    ThrowMalformed(R"(a rule of the "model" needs tests, and the "effect" "fails" or "wrong_results")");
  }
  rule.checked_at = kPhases[ChoiceAt(object, "checked_at", {"prepare", "load", "run"})];

  if (Member(object, "says")) rule.says = FillSentence(TextAt(object, "says"), rule);
  if (rule.says.empty() && rule.faults.size() == 1)
    rule.says = std::string(FindByName("", FaultKinds(), rule.faults[0]).says);
  if (rule.says.empty() && rule.faults.size() > 1) rule.says = "The file must be sound.";
  if (rule.says.empty()) ThrowMalformed("needs a sentence, under \"says\"");
  rule.hint = FillSentence(TextAt(object, "hint"), rule);
  if (const json* tests = Member(object, "hint_when")) rule.hint_when = ParseTests(*tests, profile_, false);
  rule.source = ReadSource(object, source_);
}

void ProfileReader::ReadRules() {
  profile_.rules.reserve(kEngineRuleCount + ArrayAt(document_, "rules").size());
  for (const auto& [id, says] : kEngineRules) {
    Rule& rule = profile_.rules.emplace_back();
    rule.all_listed = true;
    rule.id = id;
    rule.says = says;
    rule.effect = DefaultEffect();
  }
  profile_.rules[Index(kListedRule)].otherwise = VerdictAt(document_, "unlisted");
  for (const RuleId id : {kLoweringRule, kFaultRule}) profile_.rules[Index(id)].otherwise = Verdict::kUnknown;
  profile_.rules[Index(kFaultRule)].effect = Outcome::kFails;
  absl::flat_hash_set<std::string> ids;
  for (const json& object : ArrayAt(document_, "rules")) {
    const std::string id = TextAt(object, "id");
    if (id.empty()) ThrowMalformed("rule ", ids.size() + 1, " needs an \"id\"");
    if (!ids.insert(id).second) ThrowMalformed("two rules have the id \"", id, "\"");
    Within(absl::StrCat("rule \"", id, "\""), [&] { ReadRule(object, id); });
  }
}

}  // namespace oplens
