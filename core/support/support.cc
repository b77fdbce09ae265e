#include "core/support/support.h"

#include "core/support/loading/load_profile.h"
#include "core/support/rewrite/operand_scales.h"

namespace oplens {

// How much of a backend's checking a node meets, given what the backends before it did with the node.
struct Exposure {
  bool Meets(Phase phase) const { return up_to && phase <= *up_to; }

  std::optional<Phase> up_to = Phase::kRun;  // kRun if it was left to this backend.
  bool is_certain = true;                    // False if an earlier backend may have taken it.

  bool operator==(const Exposure&) const = default;
};

namespace {

// Whether a backend that can fall back only meets the rule's failure once it has claimed the node.
bool NeedsClaim(const Profile& profile, const Rule& rule) {
  return profile.partitioning != Partitioning::kNone && rule.effect != Outcome::kFallsBack &&
         rule.reach == Rule::Reach::kNode && rule.checked_at != Phase::kLoad;
}

}  // namespace

// Hands a model from one backend of a stack to the next, and sums up.
class Analysis {
 public:
  Analysis(const Model& model, const Stack& stack, std::span<const Fault> faults, const Interrupt& interrupt)
      : report_(model, stack),
        model_(model),
        faults_(faults),
        interrupt_(interrupt),
        meter_(interrupt),
        exposures_(model.node_count()),
        is_fault_settled_(faults.size()) {
    report_.node_judgements_.resize(model.node_count());
  }

  SupportReport Run(bool is_question) && {
    if (!is_question) report_.with_scales_ = WithOperandScales(model_, interrupt_);
    JudgedGraph file{.model = report_.with_scales_ ? report_.with_scales_.get() : &model_, .is_question = is_question};
    for (size_t backend = 0; backend < report_.stack_.backends.size(); ++backend) {
      file.profile = &report_.stack_[backend];
      file.plans = std::make_shared<OpPlans>(*file.profile);
      Ask(backend, file);
    }
    NoteUnsettledFaults();
    SumUp();
    return std::move(report_);
  }

 private:
  Judgements& judgements() { return report_.judgements_; }

  void Ask(uint8_t backend, const JudgedGraph& file) {
    const bool only_loads = backend > report_.stack_.first() &&
                            std::ranges::none_of(exposures_, [](Exposure one) { return one.Meets(Phase::kPrepare); });
    std::vector<bool> taken_earlier;
    if (backend > 0 && file.profile->partitioning != Partitioning::kNone) {
      for (const Exposure exposure : exposures_) taken_earlier.push_back(!exposure.Meets(Phase::kRun));
    }
    const BackendRun& run = report_.runs_.emplace_back(
        BackendRun::Inputs{backend, file, faults_, taken_earlier, only_loads, judgements(), meter_, interrupt_});
    if (sees_file_) JudgeModel(backend, run);
    SettleFaults(backend, run);
    HandOn(backend, run);
    sees_file_ &= file.profile->fallback_checks.has_value();
    prepares_all_ |= file.profile->fallback_checks == Phase::kPrepare;
  }

  // The finding as it counts for a node with this exposure and claim, if it does.
  std::optional<Finding> Weigh(Finding finding, Exposure exposure, Verdict claim) const {
    const Profile& profile = report_.stack_[finding.backend];
    const Rule& rule = profile[finding.rule];
    const bool needs_claim = NeedsClaim(profile, rule);
    const bool is_about_placing = rule.effect == Outcome::kFallsBack;
    const Phase phase = needs_claim || is_about_placing ? Phase::kRun : rule.checked_at;
    if (!exposure.Meets(phase) || (needs_claim && claim == Verdict::kUnsupported)) return std::nullopt;
    // Whether this rule would have kept the node off does not matter if another does.
    if (is_about_placing && finding.verdict < claim) finding.effect = Outcome::kRuns;
    if (is_about_placing && report_.stack_.backends[finding.backend].is_default_delegate) return std::nullopt;
    if ((!exposure.is_certain && phase != Phase::kLoad) || (needs_claim && claim == Verdict::kUnknown)) {
      finding.verdict = Verdict::kUnknown;
      if (finding.effect != Outcome::kRuns) finding.effect = Outcome::kUnknown;
    }
    return finding;
  }

  // Adds this backend's findings to the nodes', and works out what the next one gets to see.
  void HandOn(uint8_t backend, const BackendRun& run) {
    const Profile& profile = report_.stack_[backend];
    struct Handover {
      Exposure before;
      JudgementId counted;
      Exposure after;
    };
    std::vector<std::optional<Handover>> last_steps(judgements().size());  // By judgement; neighbours are mostly alike.
    for (const NodeId node : model_.nodes()) {
      const JudgementId id = run.judgements()[Index(node)];
      Exposure& exposure = exposures_[Index(node)];
      std::optional<Handover>& step = last_steps[Index(id)];
      if (!step || step->before != exposure) {
        step = {exposure, kNoFindings, exposure};
        const Verdict claim = ClaimOf(judgements()[id], backend, profile);
        for (const Finding& finding : std::vector(judgements()[id].findings)) {
          if (const auto counted = Weigh(finding, exposure, claim))
            step->counted = judgements().With(step->counted, *counted);
        }
        if (exposure.Meets(Phase::kRun) && claim == Verdict::kUnknown) step->after.is_certain = false;
        if (exposure.Meets(Phase::kRun) && claim == Verdict::kSupported) {
          step->after.up_to = prepares_all_ ? Phase::kPrepare : profile.fallback_checks;
        }
      }
      JudgementId& all = report_.node_judgements_[Index(node)];
      if (step->counted != kNoFindings) all = judgements().United(all, step->counted);
      if (!profile.whole_ops.empty() && run.file().plan(node).is_whole && step->after.up_to != exposure.up_to) {
        taken_whole_.insert(node);
      }
      exposure = step->after;
    }
  }

  void AddModelReason(Finding finding, std::string seen, NodeId node = kNoNode) {
    constexpr size_t kMostOfOneRule = 16;
    const Rule& rule = report_.rule(finding);
    if (rule.effect == Outcome::kRuns || ++reason_counts_[&rule] > kMostOfOneRule) return;
    report_.model_reasons_.push_back(
        {finding, &report_.stack_[finding.backend], &rule, std::move(seen), rule.hint, node});
  }

  // Rules about the model as a whole, and ops that the file declares but no node has.
  void JudgeModel(uint8_t backend, const BackendRun& run) {
    const Profile& profile = report_.stack_[backend];
    RuleJudge judge(backend, profile, judgements(), meter_);
    for (const RuleId id : IdRange<RuleId>(kEngineRuleCount, profile.rules.size())) {
      if (!profile[id].is_of_model || model_.node_count() == 0) continue;
      std::string seen;
      const Truth holds = Evaluator(run.file().SubjectOf(NodeId{0}), meter_).Holds(profile[id], &seen);
      if (holds != Truth::kTrue) AddModelReason(judge.FindingOf(id, holds), std::move(seen));
    }
    // A runtime that checks versions on loading goes through the file's table of codes. Others look up each node's.
    if (profile[kVersionRule].checked_at != Phase::kLoad) return;
    if (is_op_used_.empty()) {
      is_op_used_.resize(model_.op_count());
      for (const NodeId node : model_.nodes()) is_op_used_[Index(model_[node].op)] = true;
    }
    for (const OpId op : model_.ops()) {
      // A custom op is looked up only for a node.
      if (is_op_used_[Index(op)] || model_[op].domain != kEmptyString) continue;
      for (const Finding& finding : std::vector(judgements()[judge.JudgeOp(run.file(), op, true)].findings)) {
        AddModelReason(finding, absl::StrCat("the file declares ", ToUtf8(model_[model_[op].name]),
                                             " for no node, and ", SeenOfOp(run.file(), op, finding.rule)));
      }
    }
    JudgeUnusedImports(backend);
  }

  // Where a node uses the domain, that node is the finding.
  void JudgeUnusedImports(uint8_t backend) {
    const Profile& profile = report_.stack_[backend];
    absl::flat_hash_set<string_view> judged;
    for (const auto& [domain, version] : model_.metadata().opsets) {
      const auto known = profile.opsets.find(domain);
      if (known == profile.opsets.end() || version <= known->second.max || !judged.insert(known->first).second)
        continue;
      const auto is_refused = [&](OpId op) {
        return is_op_used_[Index(op)] && model_[model_[op].domain] == known->first &&
               model_[op].version > known->second.max;
      };
      if (std::ranges::any_of(model_.ops(), is_refused)) continue;
      AddModelReason(Finding::Of(backend, profile, kVersionRule, Verdict::kUnsupported),
                     absl::StrCat("the model imports opset ", version, " of \"", known->first,
                                  "\" for no node, and the newest known is ", known->second.max));
    }
  }

  // A fault is settled once a backend that meets it says what it does.
  void SettleFaults(uint8_t backend, const BackendRun& run) {
    const Profile& profile = report_.stack_[backend];
    for (size_t i = 0; i < faults_.size(); ++i) {
      const std::optional<RuleId> rule = run.fault_rules()[i];
      if (!rule || profile[*rule].effect == Outcome::kFallsBack) continue;
      const Finding finding = Finding::Of(backend, profile, *rule, profile[*rule].otherwise);
      if (const NodeId node = faults_[i].node; node != kNoNode) {
        const Verdict claim = ClaimOf(judgements()[run.judgements()[Index(node)]], backend, profile);
        const Exposure exposure = exposures_[Index(node)];
        // What is harmless to the runtime is so to its delegates, unless they say otherwise.
        const bool is_harmless = profile[*rule].effect == Outcome::kRuns && profile.partitioning == Partitioning::kNone;
        if ((is_harmless && exposure.up_to) || Weigh(finding, exposure, claim)) is_fault_settled_[i] = true;
      } else if (sees_file_) {
        is_fault_settled_[i] = true;
        AddModelReason(finding, ToUtf8(faults_[i].message));
      }
    }
  }

  void NoteUnsettledFaults() {
    const auto is_taken_whole = [&](NodeId node) { return taken_whole_.contains(node); };
    report_.calls_ = FindCalls(model_, is_taken_whole);
    report_.runs_graph_ = RunningGraphs(model_, is_taken_whole);
    const Finding finding = Finding::Of(report_.stack_.first(), report_.profile(), kFaultRule, Verdict::kUnknown);
    for (size_t i = 0; i < faults_.size(); ++i) {
      const NodeId node = faults_[i].node;
      if (is_fault_settled_[i] || (node != kNoNode && !report_.runs(model_[node].graph))) continue;
      AddModelReason(finding, absl::StrCat(ToUtf8(faults_[i].message), " (", faults_[i].kind, ")"), node);
    }
    std::ranges::stable_sort(report_.model_reasons_, std::greater(),
                             [](const Reason& one) { return one.finding.effect; });
  }

  // Only what is checked at load counts in a graph that never runs, and not even that in a function.
  JudgementId WithoutEffect(JudgementId id, GraphId graph) {
    while (model_[graph].parent != kNoNode) graph = model_[model_[graph].parent].graph;
    JudgementId result = kNoFindings;
    for (Finding finding : std::vector(judgements()[id].findings)) {
      const Rule& rule = report_.rule(finding);
      const bool counts = rule.checked_at == Phase::kLoad && rule.effect != Outcome::kFallsBack &&
                          model_[graph].kind != GraphKind::kFunction;
      if (!counts) finding.effect = Outcome::kRuns;
      result = judgements().With(result, finding);
    }
    return result;
  }

  // A kernel that fails only when it runs does no harm in a branch or loop body that the inputs never reach.
  JudgementId InBranch(JudgementId id) {
    JudgementId result = kNoFindings;
    for (Finding finding : std::vector(judgements()[id].findings)) {
      const bool is_kernel = report_.stack_[finding.backend].fallback.empty();  // A delegate fails as it starts.
      if (is_kernel && finding.effect == Outcome::kFails && report_.rule(finding).checked_at == Phase::kRun) {
        finding.effect = Outcome::kUnknown;
      }
      result = judgements().With(result, finding);
    }
    return result;
  }

  void SumUp() {
    const auto chooses = [&](NodeId node) {  // A loop may skip its body.
      const auto bodies = BodiesOf(model_, node);
      return bodies.size() > 1 || (bodies.size() == 1 && model_[bodies[0]].kind == GraphKind::kNested);
    };
    const std::vector<bool> always_runs =
        model_.graph_count() > 1 ? RunningGraphs(model_, chooses) : std::vector<bool>{true};
    // A file that does not load fails in every signature.
    Outcome at_load = report_.model_reasons_.empty() ? Outcome::kRuns : report_.model_reasons_.front().finding.effect;
    std::vector<Outcome> by_graph(model_.graph_count(), Outcome::kRuns);
    for (const NodeId node : model_.nodes()) {
      const GraphId graph = model_[node].graph;
      JudgementId& id = report_.node_judgements_[Index(node)];
      if (!report_.runs(graph) && id != kNoFindings) id = WithoutEffect(id, graph);
      if (id != kNoFindings && !always_runs[Index(graph)] && model_[graph].kind != GraphKind::kFunction) {
        id = InBranch(id);
      }
      report_.counts_[Index(judgements()[id].verdict)] += report_.runs(graph);
      for (const Finding& finding : judgements()[id].findings) {
        const Rule& rule = report_.rule(finding);
        const bool is_of_file = rule.effect != Outcome::kFallsBack && rule.effect != Outcome::kWrongResults &&
                                (rule.checked_at == Phase::kLoad || rule.reach == Rule::Reach::kModel);
        Outcome& worst = is_of_file ? at_load : by_graph[Index(graph)];
        worst = std::max(worst, finding.effect);
      }
    }
    report_.outcome_ = std::max(at_load, std::ranges::max(by_graph));
    for (const Signature& signature : model_.metadata().signatures) {
      Outcome& outcome = report_.signature_outcomes_.emplace_back(at_load);
      for (const GraphId graph : report_.GraphsOf(signature)) {
        meter_.Tick();
        outcome = std::max(outcome, by_graph[Index(graph)]);
      }
    }
  }

  SupportReport report_;
  const Model& model_;
  std::span<const Fault> faults_;
  const Interrupt& interrupt_;
  WorkMeter meter_;
  std::vector<Exposure> exposures_;
  bool sees_file_ = true;      // False after a compiler, which writes a new file for the next backend.
  bool prepares_all_ = false;  // True after a backend before which the runtime prepares every node.
  std::vector<bool> is_fault_settled_;
  std::vector<bool> is_op_used_;
  absl::flat_hash_set<NodeId> taken_whole_;
  absl::flat_hash_map<const Rule*, size_t> reason_counts_;
};

std::vector<GraphId> SupportReport::GraphsOf(const Signature& signature) const {
  return Reachable(calls_, {&signature.graph, 1});
}

const Profile* SupportReport::RunsOn(NodeId node) const {
  for (size_t backend = 0; backend < runs_.size(); ++backend) {
    const Verdict claim = ClaimOf(judgements_[runs_[backend].judgements()[Index(node)]], backend, stack_[backend]);
    if (claim == Verdict::kSupported) return &stack_[std::max(backend, stack_.first())];
    if (claim == Verdict::kUnknown && backend >= stack_.first()) break;
  }
  return nullptr;
}

absl::StatusOr<SupportReport> Analyze(const Model& model, const Stack& stack, std::span<const Fault> faults,
                                      const Interrupt& interrupt, bool is_question) {
  for (const Stack::Backend& backend : stack.backends) {
    if (!is_question) OPLENS_RETURN_IF_ERROR(CheckFormat(*backend.profile, model.dialect()));
  }
  return CatchStatus(
      [&]() -> absl::StatusOr<SupportReport> { return Analysis(model, stack, faults, interrupt).Run(is_question); });
}

}  // namespace oplens
