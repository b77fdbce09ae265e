#include "core/support/judge/judge.h"

#include <absl/strings/strip.h>

#include "core/ir/ir_text.h"
#include "core/support/bare_nodes.h"

namespace oplens {
namespace {

// A profile's lowerings may loop or multiply.
constexpr int kMostLoweringDepth = 16;
constexpr int kMostLoweredNodes = 256;

// Judges one node, and then the nodes that it is lowered to.
class Judge {
 public:
  Judge(const Profile& profile, Pacer& pacer, const JudgeOptions& options)
      : profile_(profile), pacer_(pacer), options_(options) {}

  Judgement Run(const Subject& subject, const OpPlan& plan) && {
    Evaluator evaluator(subject, pacer_, options_.defer_beyond);
    bool is_taken = false;
    for (const Fold* fold : plan.folds) {
      if (evaluator.When(fold->when) != Truth::kTrue) continue;
      result_.folds |= fold->bit;
      is_taken |= fold->taken;
    }
    result_.is_unique = Defers(evaluator);
    CheckVersion(subject, plan);
    if (!is_taken) Visit(evaluator, plan, {});
    return std::move(result_);
  }

 private:
  using Choice = std::pair<const Lowering*, Truth>;

  // The lowered node at hand; its `op` is empty for the model's own.
  struct Place {
    string_view op;
    int depth = 0;
    bool is_certain = true;  // False for a node that the lowering may or may not make.
  };

  bool Defers(Evaluator& evaluator) const { return evaluator.TakeReads() > options_.defer_beyond; }

  void Report(RuleId rule, Verdict verdict, Place place, const std::string& seen) {
    if (!place.is_certain) verdict = Verdict::kUnknown;
    result_.outcome.Add({rule, verdict});
    if (!options_.reasons) return;
    Reason reason{&profile_[rule], verdict, seen};
    if (!place.op.empty() && rule != kListedRule) {
      reason.seen = absl::StrCat("in ", place.op, seen.empty() ? "" : ", ", seen);
    }
    const auto is_same = [&](const Reason& other) { return other.rule == reason.rule && other.seen == reason.seen; };
    if (std::ranges::none_of(*options_.reasons, is_same)) options_.reasons->push_back(std::move(reason));
  }

  void CheckVersion(const Subject& subject, const OpPlan& plan) {
    const int32_t version = subject.model.op(subject.node).version;
    if (!plan.versions || (version >= plan.versions->min && version <= plan.versions->max)) return;
    const bool is_newer = version > plan.versions->max;
    Report(kVersionRule, Verdict::kUnsupported, {},
           absl::StrCat("version is ", version, is_newer ? ", and the newest known is " : ", and the oldest known is ",
                        is_newer ? plan.versions->max : plan.versions->min));
  }

  // Returns whether some rule definitely failed.
  bool ApplyRules(Evaluator& evaluator, const OpPlan& plan, Place place) {
    bool failed = false;
    for (const RuleId id : plan.rules) {
      if (options_.known && !options_.known->Has(id)) continue;
      std::string seen;
      const Truth holds = evaluator.Holds(profile_[id], options_.reasons ? &seen : nullptr);
      // Whether an op is unlisted or is refused by name must be settled together.
      if (Defers(evaluator)) {
        if (plan.is_listed) {
          result_.deferred.push_back(evaluator.Reduce(id));
          continue;
        }
        result_.is_unique = true;
      }
      if (holds != Truth::kTrue) Report(id, VerdictOf(profile_[id], holds), place, seen);
      failed |= holds == Truth::kFalse && profile_[id].reach == Rule::Reach::kNode;
    }
    return failed;
  }

  void Visit(Evaluator& evaluator, const OpPlan& plan, Place place) {
    const Subject& subject = evaluator.subject();
    const bool is_backends_own = subject.model.dialect().name() == profile_.lowers_to;
    const bool lowers = options_.lowers && plan.is_listed;
    const auto [lowering, fits] = lowers ? ChooseLowering(evaluator, plan) : Choice(nullptr, Truth::kFalse);
    const bool is_replaced = fits == Truth::kTrue && !place.op.empty();
    const bool failed = !is_replaced && ApplyRules(evaluator, plan, place);
    if (fits == Truth::kTrue) {
      LowerExtras(evaluator, plan, Lowering::Role::kBefore, place);
      Lower(evaluator, *lowering, place);
      return LowerExtras(evaluator, plan, Lowering::Role::kAfter, place);
    }

    if (!place.op.empty() && place.is_certain) result_.outcome.becomes.push_back(place.op);
    const bool is_undecided =
        fits == Truth::kUnknown && std::ranges::any_of(lowering->steps, &Lowering::Step::is_typed);
    if (failed || (plan.is_native && !is_undecided)) return;
    const std::string op = ToUtf8(QualifiedName(subject.model, subject.model.op(subject.node)));
    if (is_undecided || (plan.is_listed && !is_backends_own)) {
      Report(kLoweringRule, Verdict::kUnknown, place, absl::StrCat("no lowering is known to fit this ", op));
    } else {
      Report(kListedRule, is_backends_own ? Verdict::kUnsupported : profile_[kListedRule].otherwise, place,
             absl::StrCat("op is ", op));
    }
  }

  // The first lowering that fits, or may.
  Choice ChooseLowering(Evaluator& evaluator, const OpPlan& plan) {
    for (const Lowering* lowering : plan.lowerings) {
      if (lowering->role != Lowering::Role::kMain) continue;
      const Truth fits = evaluator.When(lowering->when);
      result_.is_unique |= Defers(evaluator);
      if (fits != Truth::kFalse) return {lowering, fits};
    }
    return {nullptr, Truth::kFalse};
  }

  void LowerExtras(Evaluator& evaluator, const OpPlan& plan, Lowering::Role role, Place place) {
    for (const Lowering* lowering : plan.lowerings) {
      if (lowering->role != role) continue;
      const Truth fits = evaluator.When(lowering->when);
      result_.is_unique |= Defers(evaluator);
      if (fits == Truth::kFalse) continue;
      Lower(evaluator, *lowering, {place.op, place.depth, place.is_certain && fits == Truth::kTrue});
    }
  }

  void Lower(Evaluator& evaluator, const Lowering& lowering, Place place) {
    for (const Lowering::Step& step : lowering.steps) {
      if (place.depth >= kMostLoweringDepth || ++lowered_ > kMostLoweredNodes) {
        return Report(kLoweringRule, Verdict::kUnknown, {}, "the lowering does not end");
      }
      if (!step.is_typed) {
        if (place.is_certain) result_.outcome.AddName(step.op);
        continue;
      }
      const NodeId node = AddStep(evaluator, step);
      result_.is_unique |= Defers(evaluator);
      Subject subject = bare_->SubjectOf(node);
      subject.is_question = evaluator.subject().is_question;
      Evaluator inner(subject, pacer_);
      Visit(inner, OpPlan(profile_, subject.model, subject.model.op(node)),
            {step.op, place.depth + 1, place.is_certain});
    }
  }

  std::vector<ValueId> StepOperands(const Evaluator& evaluator, const std::vector<Lowering::Operand>& operands) {
    std::vector<ValueId> values;
    for (const Lowering::Operand& operand : operands) {
      if (const std::string* type = std::get_if<std::string>(&operand)) {
        values.push_back(bare_->AddValue(*type).value_or(kNoValue));
        continue;
      }
      const std::span<const ValueId> named = evaluator.Resolve(std::get<OperandRef>(operand));
      if (named.empty()) values.push_back(kNoValue);
      for (const ValueId value : named) values.push_back(bare_->CopyValue(evaluator.subject(), value));
    }
    return values;
  }

  NodeId AddStep(Evaluator& evaluator, const Lowering::Step& step) {
    const Dialect& dialect = Dialect::Get(profile_.lowers_to);
    if (!bare_) bare_.emplace(dialect, profile_);
    std::vector<Attribute> attributes;
    for (const auto& [name, measures] : step.attributes) {
      Reading all;
      for (const Measure& measure : measures) {
        std::ranges::copy(evaluator.Read(measure).items, std::back_inserter(all.items));
      }
      if (!all.items.empty()) attributes.push_back(bare_->MakeAttribute(name, all));
    }
    const absl::StatusOr<NamedOp> op = FindNamedOp(dialect, step.op);
    if (!op.ok()) throw StatusError(op.status());
    const std::vector<ValueId> inputs = StepOperands(evaluator, step.inputs);
    return bare_->AddNode(*op, 0, inputs, StepOperands(evaluator, step.outputs), attributes);
  }

  const Profile& profile_;
  Pacer& pacer_;
  const JudgeOptions& options_;
  Judgement result_;
  std::optional<BareNodes> bare_;
  int lowered_ = 0;
};

}  // namespace

void Outcome::AddName(string_view node) {
  only_names |= becomes.empty();
  if (verdict != Verdict::kUnsupported) becomes.push_back(node);
}

void Outcome::Add(Finding finding) {
  verdict = std::max(verdict, finding.verdict);
  if (only_names && verdict == Verdict::kUnsupported) becomes.clear();
  const auto place = std::ranges::lower_bound(findings, finding.rule, {}, &Finding::rule);
  if (place != findings.end() && place->rule == finding.rule) {
    place->verdict = std::max(place->verdict, finding.verdict);
  } else {
    findings.insert(place, finding);
  }
}

std::string Reason::Message() const {
  return seen.empty() ? rule->says : absl::StrCat(absl::StripSuffix(rule->says, "."), "; ", seen, ".");
}

OpPlan::OpPlan(const Profile& profile, const Model& model, const Op& op) {
  const auto keys = OpKeys(model, op);
  const auto names = [&](const Selector& selector) {
    return std::ranges::find_first_of(selector.ops, keys) != selector.ops.end();
  };
  if (const auto opset = profile.opsets.find(model[op.domain]); opset != profile.opsets.end()) {
    versions = &opset->second;
  }
  for (const std::string& key : keys) {
    is_native |= profile.ops.contains(key) || (profile.kernels && profile.kernels->HasAny(key));
    is_ordered |= profile.ordered_ops.contains(key);
    if (const auto range = profile.versions.find(key); range != profile.versions.end()) versions = &range->second;
  }
  const bool is_inlined = profile.needs_bodies && op.body != kNoGraph && !is_native;
  for (const Lowering& lowering : profile.lowerings) {
    if (lowering.all_listed ? is_native : names(lowering)) lowerings.push_back(&lowering);
  }
  // A lowering that only names what an op becomes does not make the backend have it.
  is_listed = is_native || std::ranges::any_of(lowerings, [](const Lowering* lowering) {
                return lowering->role == Lowering::Role::kMain &&
                       std::ranges::all_of(lowering->steps, &Lowering::Step::is_typed);
              });
  const auto selects = [&](const Selector& selector) {
    return selector.all_listed ? is_listed && !names(selector) : names(selector);
  };
  for (const Fold& fold : profile.folds) {
    if (selects(fold)) folds.push_back(&fold);
  }
  for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile.rules.size())) {
    // An op that the backend lacks can still keep it from taking the model at all.
    const Rule& rule = profile[id];
    const bool concerns_any_op = rule.all_listed && rule.reach == Rule::Reach::kModel && !names(rule);
    if (concerns_any_op || selects(rule)) (rule.pass ? passes : rules).push_back(id);
  }
  is_native |= is_inlined;
}

Verdict VerdictOf(const Rule& rule, Truth holds) {
  return holds == Truth::kTrue ? Verdict::kSupported : holds == Truth::kFalse ? rule.otherwise : Verdict::kUnknown;
}

Judgement JudgeNode(const Subject& subject, const OpPlan& plan, Pacer& pacer, const JudgeOptions& options) {
  return Judge(subject.profile, pacer, options).Run(subject, plan);
}

}  // namespace oplens
