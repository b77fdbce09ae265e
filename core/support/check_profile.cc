#include "core/support/op_names.h"
#include "core/support/profile_json.h"

namespace oplens {
namespace {

NamedOp MustFind(const absl::StatusOr<NamedOp>& op) {
  if (!op.ok()) ThrowMalformed(op.status().message());
  return *op;
}

// The operands and attributes that some version of one op has.
class OpVocabulary {
 public:
  explicit OpVocabulary(const NamedOp& op) : op_(op) {
    for (const OpSchema& version : op.versions) {
      for (const auto* side : {&version.inputs, &version.outputs}) {
        for (const OperandSchema& operand : *side) operands_.emplace_back(operand.name);
      }
      for (const AttributeSchema& attribute : version.attributes) {
        attributes_.emplace_back(attribute.name);
        if (!attribute.alias.empty()) attributes_.emplace_back(attribute.alias);
      }
    }
  }

  void Check(const OperandRef& ref) const {
    if (ref.kind != OperandRef::Kind::kNamed || std::ranges::count(operands_, string_view(ref.text)) > 0) return;
    const std::string guess = DidYouMean(ref.text, operands_);
    ThrowMalformed(op_.name, " has no operand \"", ref.text, "\"",
                   guess.empty() ? "; name one by its position, as inputs[0]" : guess);
  }

  void CheckAttribute(const std::string& name) const {
    if (op_.versions.empty() || std::ranges::count(attributes_, string_view(name)) > 0) return;
    ThrowMalformed(op_.name, " has no attribute \"", name, "\"", DidYouMean(name, attributes_));
  }

 private:
  NamedOp op_;
  std::vector<string_view> operands_;
  std::vector<string_view> attributes_;
};

// The names of operands and attributes that a rule, fold or lowering uses.
struct UsedNames {
  void Add(const OperandRef& ref) { operands.try_emplace(ref.text, &ref); }
  void Add(const Measure& measure) {
    for (const OperandRef& ref : measure.of) Add(ref);
    if (measure.with) Add(*measure.with);
    if (measure.fact->names == Names::kAttribute) attributes.insert(measure.name);
  }
  void Add(const Test& test) {
    Add(test.measure);
    for (const Comparison& comparison : test.comparisons) {
      if (const Measure* other = std::get_if<Measure>(&comparison.limit)) Add(*other);
    }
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
};

// A name must fit every op that is named. Under "*" it must fit at least one, and the others skip its test.
void CheckSelector(const Profile& profile, const Selector& selector, UsedNames used) {
  used.Add(selector.when);
  for (const std::string& op : selector.ops) {
    const OpVocabulary vocabulary(MustFind(FindQualifiedOp(op)));
    if (selector.all_listed) continue;
    for (const auto& [text, ref] : used.operands) vocabulary.Check(*ref);
    for (const std::string& name : used.attributes) vocabulary.CheckAttribute(name);
  }
  if (!selector.all_listed) return;
  absl::erase_if(used.operands, [](const auto& entry) { return entry.second->kind != OperandRef::Kind::kNamed; });
  std::vector<string_view> listed(profile.ops.begin(), profile.ops.end());
  if (profile.kernels) std::ranges::copy(profile.kernels->Ops(), std::back_inserter(listed));
  for (const string_view op : listed) {
    if (used.operands.empty() && used.attributes.empty()) return;
    for (const OpSchema& version : FindQualifiedOp(op).value_or(NamedOp{}).versions) {
      for (const OperandSchema& operand : version.inputs) used.operands.erase(operand.name);
      for (const OperandSchema& operand : version.outputs) used.operands.erase(operand.name);
      for (const AttributeSchema& attribute : version.attributes) used.attributes.erase(attribute.name);
    }
  }
  if (!used.operands.empty()) ThrowMalformed("no listed op has an operand \"", used.operands.begin()->first, "\"");
  if (!used.attributes.empty()) ThrowMalformed("no listed op has an attribute \"", *used.attributes.begin(), "\"");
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

}  // namespace

void CheckAgainstCatalog(const Profile& profile) {
  Within("\"ops\"", [&] {
    for (const std::string& op : profile.ops) MustFind(FindQualifiedOp(op));
  });
  Within("\"ordered_ops\"", [&] {
    for (const std::string& op : profile.ordered_ops) MustFind(FindQualifiedOp(op));
  });
  Within("\"versions\"", [&] {
    for (const auto& [op, range] : profile.versions) MustFind(FindQualifiedOp(op));
  });
  for (const Rule& rule : profile.rules) {
    UsedNames used;
    used.Add(rule.each);
    used.Add(rule.rows);
    used.Add(rule.shows);
    Within(absl::StrCat("rule \"", rule.id, "\""), [&] { CheckSelector(profile, rule, std::move(used)); });
  }
  for (const Fold& fold : profile.folds) {
    Within(absl::StrCat("fold \"", profile.fold_names[std::countr_zero(fold.bit)], "\""),
           [&] { CheckSelector(profile, fold, {}); });
  }
  for (const Lowering& lowering : profile.lowerings) {
    Within(absl::StrCat("lowering of ", OpsText(profile, lowering)), [&] { CheckLowering(profile, lowering); });
  }
}

}  // namespace oplens
