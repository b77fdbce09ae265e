#include "core/base/json_fields.h"
#include "core/base/suggestion.h"
#include "core/catalog/roles.h"
#include "core/support/loading/check_values.h"
#include "core/support/loading/profile_json.h"

namespace oplens {
namespace {

NamedOp MustFind(const absl::StatusOr<NamedOp>& op) {
  if (!op.ok()) ThrowMalformed(op.status().message());
  return *op;
}

// The operands and attributes that some version of some of these ops has.
class OpVocabulary {
 public:
  explicit OpVocabulary(const NamedOp& op) : OpVocabulary(absl::StrCat(op.name, " has no"), {&op, 1}) {
    has_any_attribute_ = op.versions.empty();
  }
  // `lacks` starts the error.
  OpVocabulary(std::string lacks, std::span<const NamedOp> ops) : lacks_(std::move(lacks)) {
    for (const NamedOp& op : ops) {
      for (const OpSchema& version : op.versions) Add(version);
    }
  }

  void Check(const OperandRef& ref) const {
    if (ref.kind != OperandRef::Kind::kNamed || std::ranges::count(operands_, string_view(ref.name)) > 0) return;
    const std::string guess = SuggestOrList(ref.name, operands_);
    ThrowMalformed(lacks_, " operand \"", ref.name, "\"",
                   guess.empty() ? "; name one by its position, as inputs[0]" : guess);
  }

  void CheckAttribute(const std::string& name) const {
    if (has_any_attribute_ || std::ranges::count(attributes_, string_view(name)) > 0) return;
    ThrowMalformed(lacks_, " attribute \"", name, "\"", SuggestOrList(name, attributes_));
  }

 private:
  void Add(const OpSchema& version) {
    for (const auto* side : {&version.inputs, &version.outputs}) {
      for (const OperandSchema& operand : *side) operands_.emplace_back(operand.name);
    }
    for (const AttributeSchema& attribute : version.attributes) {
      attributes_.emplace_back(attribute.name);
      if (!attribute.alias.empty()) attributes_.emplace_back(attribute.alias);
    }
  }

  std::string lacks_;
  bool has_any_attribute_ = false;  // As a custom op may.
  std::vector<string_view> operands_;
  std::vector<string_view> attributes_;
};

// The operands, attributes and tests that a rule, fold or lowering uses.
struct UsedNames {
  void Add(const OperandRef& ref) {
    operands.try_emplace(ref.text, &ref);
    if (ref.kind >= OperandRef::Kind::kGraphInputs) attributes.insert(ref.name);
  }
  void Add(const Measure& measure) {
    for (const OperandRef& ref : measure.of) Add(ref);
    if (measure.with) Add(*measure.with);
    if (measure.fact->names == Names::kAttribute) attributes.insert(measure.name);
    if (const Literal* ignored = measure.Setting(Key::kIgnoring)) {
      for (const Literal::Item& name : ignored->items) attributes.insert(std::get<std::string>(name));
    }
    for (const Modifier& step : measure.steps) Add(step.argument);
    measures.push_back(&measure);
  }
  void Add(const Argument& argument) {
    if (const Measure* measure = std::get_if<Measure>(&argument)) Add(*measure);
  }
  void Add(const Test& test) {
    tests.push_back(&test);
    Add(test.measure);
    for (const Comparison& comparison : test.comparisons) Add(comparison.limit);
  }
  void Add(const Lowering::Operand& operand) {
    if (const OperandRef* ref = std::get_if<OperandRef>(&operand)) Add(*ref);
  }
  template <typename T>
  void Add(const std::vector<T>& items) {
    for (const T& item : items) Add(item);
  }

  absl::flat_hash_map<std::string, const OperandRef*> operands;
  absl::flat_hash_set<std::string> attributes;
  std::vector<const Test*> tests;
  std::vector<const Measure*> measures;
};

// The ops that "*" stands for, as far as they have to be looked up for these names.
std::vector<NamedOp> ListedOpsFor(const Profile& profile, const UsedNames& used) {
  const auto is_named = [](const auto& entry) { return entry.second->kind == OperandRef::Kind::kNamed; };
  std::vector<NamedOp> ops;
  const auto has_roles = [](const Measure* of) { return !of->fact->needs_any_role.empty() || PicksByRole(*of); };
  if (used.attributes.empty() && std::ranges::none_of(used.operands, is_named) &&
      std::ranges::none_of(used.measures, has_roles))
    return ops;
  for (const string_view op : profile.ListedOps()) ops.push_back(FindQualifiedOp(op).value_or(NamedOp{}));
  return ops;
}

// A name must fit every op that is named. Under "*" it must fit at least one, and the others skip its test.
void CheckSelector(const Profile& profile, const Selector& selector, UsedNames used) {
  used.Add(selector.when);
  const auto check_names = [&](const OpVocabulary& vocabulary) {
    for (const auto& [text, ref] : used.operands) vocabulary.Check(*ref);
    for (const std::string& name : used.attributes) vocabulary.CheckAttribute(name);
  };
  std::vector<NamedOp> ops;
  ops.reserve(selector.ops.size());
  for (const std::string& op : selector.ops) ops.push_back(MustFind(FindQualifiedOp(op)));
  if (selector.all_listed) {
    ops = ListedOpsFor(profile, used);
    check_names(OpVocabulary("no listed op has an", ops));
  } else {
    for (const NamedOp& op : ops) check_names(OpVocabulary(op));
  }
  for (const Measure* measure : used.measures) CheckFits(profile, ops, selector.all_listed, *measure);
  for (const Test* test : used.tests) CheckTestValues(profile, ops, *test);
}

void CheckLowering(const Profile& profile, const Lowering& lowering) {
  UsedNames used;
  for (const Lowering::Step& step : lowering.steps) {
    const OpVocabulary target(MustFind(FindNamedOp(Dialect::Get(profile.lowers_to), step.op)));
    used.Add(step.inputs);
    used.Add(step.outputs);
    for (const auto& [name, measures] : step.attributes) {
      target.CheckAttribute(name);
      used.Add(measures);
    }
  }
  CheckSelector(profile, lowering, std::move(used));
}

void CheckRewrite(const Profile& profile, const Rewrite& rewrite) {
  if (!rewrite.into.empty()) MustFind(FindQualifiedOp(rewrite.into));
  for (const auto* links : {&rewrite.before, &rewrite.after}) {
    for (const Rewrite::Link& link : *links) CheckSelector(profile, link, {});
  }
  UsedNames used;
  for (const auto& [name, measures] : rewrite.attributes) used.Add(measures);
  CheckSelector(profile, rewrite, std::move(used));
}

}  // namespace

void CheckAgainstCatalog(const Profile& profile) {
  Within("\"ops\"", [&] {
    for (const std::string& op : profile.ops) MustFind(FindQualifiedOp(op));
  });
  Within("\"ordered_ops\"", [&] {
    for (const std::string& op : profile.ordered_ops) MustFind(FindQualifiedOp(op));
  });
  Within("\"whole_ops\"", [&] {
    for (const std::string& op : profile.whole_ops) MustFind(FindQualifiedOp(op));
  });
  Within("\"versions\"", [&] {
    for (const auto& [op, range] : profile.versions) MustFind(FindQualifiedOp(op));
  });
  for (const Rule& rule : profile.rules) {
    UsedNames used;
    used.Add(rule.each);
    used.Add(rule.rows);
    used.Add(rule.shows);
    used.Add(rule.hint_when);
    Within(absl::StrCat("rule \"", rule.id, "\""), [&] { CheckSelector(profile, rule, std::move(used)); });
  }
  for (const Fold& fold : profile.folds) {
    Within(absl::StrCat("fold \"", profile.fold_names[std::countr_zero(fold.bit)], "\""),
           [&] { CheckSelector(profile, fold, {}); });
  }
  for (const Rewrite& rewrite : profile.rewrites) {
    Within(absl::StrCat("rewrite \"", rewrite.id, "\""), [&] { CheckRewrite(profile, rewrite); });
  }
  for (const Lowering& lowering : profile.lowerings) {
    Within(absl::StrCat("lowering of ", OpsText(profile, lowering)), [&] { CheckLowering(profile, lowering); });
  }
}

}  // namespace oplens
