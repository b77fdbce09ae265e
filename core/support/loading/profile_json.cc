#include "core/support/loading/profile_json.h"

#include <absl/strings/match.h>

#include "core/base/suggestion.h"
#include "core/catalog/name_lookup.h"
#include "core/support/facts/test_json.h"
#include "core/support/loading/profile_files.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

using nlohmann::json;

// In the order of kListedRule and its neighbours.
constexpr std::pair<const char*, const char*> kEngineRules[kEngineRuleCount] = {
    {"op-listed", "The backend must have an implementation of the op."},
    {"op-version", "The op's version must be one that this release of the runtime knows."},
    {"op-lowering", "The profile must know what the backend turns the node into."},
    {"op-body", "The backend must take every node of the function or graphs that the node runs."},
};

// Sets make a short file name many ops, so their total is bounded.
constexpr size_t kMostOpNames = 200'000;

class ProfileReader {
 public:
  explicit ProfileReader(const json& document) : document_(document), dialects_(Dialect::Names()) {}

  Profile Read() && {
    ExpectKeys(document_, {"$schema",   "name",      "description",  "released",     "extends",     "formats",
                           "source",    "ops",       "remove_ops",   "op_sets",      "unlisted",    "versions",
                           "opsets",    "kernels",   "options",      "rules",        "folds",       "remove_rules",
                           "lowers_to", "lowerings", "native_types", "partitioning", "ordered_ops", "bodies"});
    ReadInfo();
    ReadOps();
    ReadKernels();
    ReadSettings();
    ReadFolds();
    ReadRules();
    for (const json& lowering : ArrayAt(document_, "lowerings")) {
      Within(absl::StrCat("lowering ", profile_.lowerings.size() + 1), [&] { ReadLowering(lowering); });
    }
    return std::move(profile_);
  }

 private:
  void ExpectDialect(const std::string& name) const {
    if (std::ranges::count(dialects_, string_view(name)) == 0) ThrowMalformed(Dialect::Find(name).status().message());
  }

  void ReadInfo() {
    static_cast<ProfileInfo&>(profile_) = {TextAt(document_, "name"), TextAt(document_, "description"),
                                           TextAt(document_, "released"), TextsAt(document_, "formats")};
    if (profile_.name.empty()) ThrowMalformed("a profile needs a \"name\"");
    if (profile_.formats.empty()) ThrowMalformed("a profile needs \"formats\", such as [\"tflite\"]");
    for (const std::string& format : profile_.formats) ExpectDialect(format);
    profile_.lowers_to = TextAt(document_, "lowers_to");
    if (!profile_.lowers_to.empty()) ExpectDialect(profile_.lowers_to);
  }

  std::string Qualify(const std::string& op) {
    if (++op_names_ > kMostOpNames) ThrowMalformed("a profile may name ops at most ", kMostOpNames, " times");
    const size_t dot = op.find('.');
    const bool has_dialect = dot != std::string::npos && std::ranges::count(dialects_, string_view(op.data(), dot)) > 0;
    return has_dialect ? op : absl::StrCat(profile_.formats[0], ".", op);
  }

  std::vector<std::string> OpsAt(const json& object, const char* key) {
    std::vector<std::string> ops;
    for (const std::string& name : TextsAt(object, key)) {
      if (!absl::StartsWith(name, "@")) {
        ops.push_back(Qualify(name));
        continue;
      }
      const json* sets = Member(document_, "op_sets");
      if (!sets || !Member(*sets, name.c_str() + 1)) ThrowMalformed("\"op_sets\" has no set \"", name.substr(1), "\"");
      for (const std::string& member : TextsAt(*sets, name.c_str() + 1)) ops.push_back(Qualify(member));
    }
    return ops;
  }

  static VersionRange ReadRange(const std::string& key, const json& value) {
    const bool is_pair = value.is_array() && value.size() == 2;
    const int64_t oldest = is_pair ? WholeNumber(value[0]).value_or(-1) : 0;
    const int64_t newest = WholeNumber(is_pair ? value[1] : value).value_or(-1);
    if (oldest >= 0 && oldest <= newest && newest <= INT32_MAX) {
      return {static_cast<int32_t>(oldest), static_cast<int32_t>(newest)};
    }
    ThrowMalformed("the version of \"", key, "\" must be the newest one, or [oldest, newest]");
  }

  void ReadOps() {
    for (std::string& op : OpsAt(document_, "ops")) profile_.ops.insert(std::move(op));
    for (const std::string& op : OpsAt(document_, "remove_ops")) {
      if (profile_.ops.erase(op) == 0) ThrowMalformed("\"remove_ops\": \"", op, "\" is not among the ops");
    }
    for (std::string& op : OpsAt(document_, "ordered_ops")) profile_.ordered_ops.insert(std::move(op));
    if (const json* versions = Member(document_, "versions")) {
      for (const auto& [op, range] : versions->items()) profile_.versions[Qualify(op)] = ReadRange(op, range);
    }
    if (const json* opsets = Member(document_, "opsets")) {
      for (const auto& [domain, range] : opsets->items()) profile_.opsets[domain] = ReadRange(domain, range);
    }
  }

  void ReadKernels() {
    profile_.kernel_files = TextsAt(document_, "kernels");
    profile_.kernels = OpenKernelTable(profile_.kernel_files);
  }

  void ReadSettings() {
    constexpr Partitioning kModes[] = {Partitioning::kDependencies, Partitioning::kCpuFirst, Partitioning::kRuns,
                                       Partitioning::kNone};
    profile_.partitioning = kModes[ChoiceAt(document_, "partitioning", {"dependencies", "cpu_first", "runs", "none"})];
    profile_.needs_bodies = ChoiceAt(document_, "bodies", {"separate", "required"}) == 1;
    if (const json* options = Member(document_, "options")) {
      for (const auto& [name, value] : options->items()) profile_.options[name] = ParseLiteral(value);
    }
    for (const json& row : ArrayAt(document_, "native_types")) {
      ExpectKeys(row, {"name", "type", "quantized", "format"});
      const std::string type = TextAt(row, "type");
      if (!type.empty()) Within("\"native_types\"", [&] { ExpectAmong("type", type, ElementTypeNames()); });
      if (Member(row, "format")) ExpectDialect(TextAt(row, "format"));
      profile_.native_types.push_back({TextAt(row, "name"), ParseElementType(type).value_or(ElementType::kUnknown),
                                       FlagAt(row, "quantized"), TextAt(row, "format")});
    }
  }

  void ReadSelector(const json& object, Selector& selector, bool has_each = false) {
    if (!Member(object, "ops")) ThrowMalformed("needs \"ops\": a list, or \"*\" for all that the profile lists");
    selector.all_listed = TextsAt(object, "ops") == std::vector<std::string>{"*"};
    if (!selector.all_listed && Member(object, "except")) ThrowMalformed("\"except\" goes only with \"ops\": \"*\"");
    selector.ops = OpsAt(object, selector.all_listed ? "except" : "ops");
    if (const json* when = Member(object, "when")) selector.when = ParseTests(*when, profile_, has_each);
  }

  void ReadFolds() {
    std::vector<std::string>& names = profile_.fold_names;
    for (const json& fold : ArrayAt(document_, "folds")) {
      ExpectKeys(fold, {"name", "ops", "except", "when", "taken"});
      const std::string name = TextAt(fold, "name");
      if (name.empty()) ThrowMalformed("a fold needs a \"name\"");
      if (std::ranges::count(names, name) == 0) names.push_back(name);
      if (names.size() > CHAR_BIT) ThrowMalformed("folds may have at most ", CHAR_BIT, " different names");
    }
    for (const json& object : ArrayAt(document_, "folds")) {
      const std::string name = TextAt(object, "name");
      Within(absl::StrCat("fold \"", name, "\""), [&] {
        Fold& fold = profile_.folds.emplace_back();
        ReadSelector(object, fold);
        fold.bit = 1 << (std::ranges::find(names, name) - names.begin());
        fold.taken = FlagAt(object, "taken").value_or(false);
      });
    }
  }

  // A rule's source takes what it leaves out from the profile's, unless it names another repository.
  static UpstreamSource ReadSource(const json& owner, UpstreamSource source) {
    const json* object = Member(owner, "source");
    if (!object) return source;
    ExpectKeys(*object, {"repo", "commit", "path", "symbol"});
    if (Member(*object, "repo")) source = {TextAt(*object, "repo")};
    if (Member(*object, "commit")) source.commit = TextAt(*object, "commit");
    if (Member(*object, "path")) source.path = TextAt(*object, "path");
    source.symbol = TextAt(*object, "symbol");
    return source;
  }

  void ReadCheck(const json& object, Rule& rule) {
    ExpectKeys(object, {"id", "ops", "except", "each", "when", "require", "one_of", "refuse", "pass", "shows",
                        "otherwise", "refuses", "says", "hint", "source"});
    rule.each = OperandRefsAt(object, "each");
    const bool has_each = !rule.each.empty();
    ReadSelector(object, rule, has_each);
    const json* require = Member(object, "require");
    const std::string pass = TextAt(object, "pass");
    const json::array_t& rows = ArrayAt(object, "one_of");
    if ((require != nullptr) + !rows.empty() + FlagAt(object, "refuse").value_or(false) + !pass.empty() != 1) {
      ThrowMalformed(R"(needs exactly one of "require", "one_of", "refuse" and "pass")");
    }
    if (require) rule.rows.push_back(ParseTests(*require, profile_, has_each));
    for (const json& row : rows) rule.rows.push_back(ParseTests(row, profile_, has_each));
    for (const json& shown : ArrayAt(object, "shows")) rule.shows.push_back(ParseMeasure(shown, profile_, has_each));
    if (!pass.empty()) {
      ExpectAmong("pass", pass, PassNames());
      rule.pass = FindPass(pass);
      if (has_each) ThrowMalformed("a pass takes no \"each\"");
    }
    rule.otherwise = VerdictAt(object, "otherwise");
    rule.reach = static_cast<Rule::Reach>(ChoiceAt(object, "refuses", {"node", "graph", "model"}));
  }

  static Verdict VerdictAt(const json& object, const char* key) {
    return ChoiceAt(object, key, {"unsupported", "unknown"}) == 0 ? Verdict::kUnsupported : Verdict::kUnknown;
  }

  void ReadRule(const json& object, const std::string& id, const UpstreamSource& source) {
    std::vector<Rule>& rules = profile_.rules;
    const auto own = std::ranges::find(rules.begin(), rules.begin() + kEngineRuleCount, id, &Rule::id);
    const bool is_engines = own != rules.begin() + kEngineRuleCount;
    Rule& rule = is_engines ? *own : rules.emplace_back();
    rule.id = id;
    is_engines ? ExpectKeys(object, {"id", "says", "hint", "source"}) : ReadCheck(object, rule);
    if (Member(object, "says")) rule.says = FillSentence(TextAt(object, "says"), rule);
    if (rule.says.empty()) ThrowMalformed("needs a sentence, under \"says\"");
    rule.hint = FillSentence(TextAt(object, "hint"), rule);
    rule.source = ReadSource(object, source);
  }

  void ReadRules() {
    profile_.rules.reserve(kEngineRuleCount + ArrayAt(document_, "rules").size());
    for (const auto& [id, says] : kEngineRules) {
      Rule& rule = profile_.rules.emplace_back();
      rule.all_listed = true;
      rule.id = id;
      rule.says = says;
    }
    profile_.rules[Index(kListedRule)].otherwise = VerdictAt(document_, "unlisted");
    profile_.rules[Index(kLoweringRule)].otherwise = Verdict::kUnknown;
    const UpstreamSource source = ReadSource(document_, {});
    absl::flat_hash_set<std::string> ids;
    for (const json& object : ArrayAt(document_, "rules")) {
      const std::string id = TextAt(object, "id");
      if (id.empty()) ThrowMalformed("rule ", ids.size() + 1, " needs an \"id\"");
      if (!ids.insert(id).second) ThrowMalformed("two rules have the id \"", id, "\"");
      Within(absl::StrCat("rule \"", id, "\""), [&] { ReadRule(object, id, source); });
    }
  }

  std::vector<Lowering::Operand> StepOperands(const json& step, const char* key) const {
    std::vector<Lowering::Operand> operands;
    for (std::string& text : TextsAt(step, key)) {
      if (profile_.HasNativeType(text) || ParseElementType(text)) {
        operands.emplace_back(std::move(text));
      } else {
        operands.emplace_back(ParseOperandRef(std::move(text)));
      }
    }
    return operands;
  }

  Lowering::Step ReadStep(const json& object) const {
    if (object.is_string()) return {object.get<std::string>()};
    ExpectKeys(object, {"op", "in", "out", "attributes"});
    Lowering::Step step{TextAt(object, "op"), true, StepOperands(object, "in"), StepOperands(object, "out")};
    const json* attributes = Member(object, "attributes");
    if (!attributes) return step;
    if (!attributes->is_object()) ThrowMalformed("\"attributes\" must be an object");
    for (const auto& [name, value] : attributes->items()) {
      std::vector<Measure>& measures = step.attributes.emplace_back(name, std::vector<Measure>()).second;
      for (const json& measure : ArrayAt(*attributes, name.c_str())) {
        measures.push_back(ParseMeasure(measure, profile_, false));
      }
    }
    return step;
  }

  void ReadLowering(const json& object) {
    ExpectKeys(object, {"ops", "when", "role", "to"});
    if (profile_.lowers_to.empty()) ThrowMalformed("the profile needs \"lowers_to\", the dialect of the new nodes");
    if (!Member(object, "to")) ThrowMalformed("needs \"to\"");
    Lowering lowering;
    ReadSelector(object, lowering);
    lowering.role = static_cast<Lowering::Role>(ChoiceAt(object, "role", {"main", "before", "after"}));
    for (const json& step : ArrayAt(object, "to")) lowering.steps.push_back(ReadStep(step));
    profile_.lowerings.push_back(std::move(lowering));
  }

  const json& document_;
  std::vector<string_view> dialects_;
  size_t op_names_ = 0;
  Profile profile_;
};

}  // namespace

Profile ProfileFromJson(const json& document) { return ProfileReader(document).Read(); }

}  // namespace oplens
