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

  SupportReport Run(Purpose purpose, const Fingerprints* fingerprints) && {
    const bool is_question = purpose == Purpose::kQuestion;
    if (!is_question) report_.with_scales_ = WithOperandScales(model_, interrupt_);
    JudgedGraph file{.model = report_.with_scales_ ? report_.with_scales_.get() : &model_, .is_question = is_question};
    if (fingerprints && !report_.with_scales_) *file.fingerprint_table = *fingerprints;
    for (size_t backend = 0; backend < report_.stack_.backends.size(); ++backend) {
      file.profile = &report_.stack_[backend];
      file.plans = std::make_shared<std::vector<OpPlan>>();
      file.AddMissingPlans();
      Ask(backend, file, purpose == Purpose::kVerdicts);
    }
    NoteUnsettledFaults();
    SumUp();
    return std::move(report_);
  }

 private:
  Judgements& judgements() { return report_.judgements_; }

  void Ask(uint8_t backend, const JudgedGraph& file, bool may_sample) {
    const bool only_loads = backend > report_.stack_.first() &&
                            std::ranges::none_of(exposures_, [](Exposure one) { return one.Meets(Phase::kPrepare); });
    const bool can_fall_back = file.profile->partitioning != Partitioning::kNone;
    const auto is_gone = [&](NodeId node) { return can_fall_back && !exposures_[Index(node)].Meets(Phase::kRun); };
    const BackendRun& run = report_.runs_.emplace_back(
        BackendRun::Inputs{backend, file, faults_, is_gone, only_loads, may_sample, judgements(), meter_, interrupt_});
    for (const auto& [finding, seen] : run.load_checks().of_model) {
      if (sees_file_) AddModelReason(finding, seen);
    }
    SettleFaults(backend, run);
    HandOn(backend, run);
    sees_file_ &= file.profile->fallback_checks.has_value();
    prepares_all_ |= file.profile->fallback_checks == Phase::kPrepare;
  }

  // Makes the finding what it is for a node with this exposure and claim. Returns whether it counts at all.
  bool Weigh(Finding& finding, Exposure exposure, Verdict claim) const {
    const Profile& profile = report_.stack_[finding.backend];
    const Rule& rule = profile[finding.rule];
    const bool needs_claim = NeedsClaim(profile, rule);
    const bool is_about_placing = rule.effect == Outcome::kFallsBack;
    const Phase phase = needs_claim || is_about_placing ? Phase::kRun : rule.checked_at;
    if (!exposure.Meets(phase) || (needs_claim && claim == Verdict::kUnsupported)) return false;
    // Whether this rule would have kept the node off does not matter if another does.
    if (is_about_placing && finding.verdict < claim) finding.effect = Outcome::kRuns;
    if (is_about_placing && report_.stack_.backends[finding.backend].is_default_delegate) return false;
    if ((!exposure.is_certain && phase != Phase::kLoad) || (needs_claim && claim == Verdict::kUnknown)) {
      finding.verdict = Verdict::kUnknown;
      if (finding.effect != Outcome::kRuns) finding.effect = Outcome::kUnknown;
    }
    return true;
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
        step->counted = judgements().Changed(id, [&](Finding& finding) { return Weigh(finding, exposure, claim); });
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

  // A fault is settled once a backend that meets it says what it does.
  void SettleFaults(uint8_t backend, const BackendRun& run) {
    const Profile& profile = report_.stack_[backend];
    for (size_t i = 0; i < faults_.size(); ++i) {
      const std::optional<RuleId> rule = run.load_checks().fault_rules[i];
      if (!rule || profile[*rule].effect == Outcome::kFallsBack) continue;
      Finding finding = Finding::Of(backend, profile, *rule, profile[*rule].otherwise);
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

  // Lessens the effect of a finding in a graph that may not run, or that never does.
  bool Discount(Finding& finding, GraphId graph) const {
    const Rule& rule = report_.rule(finding);
    GraphId root = graph;
    while (model_[root].parent != kNoNode) root = model_[model_[root].parent].graph;
    // Only what is checked at load counts in a graph that never runs, and not even that in a function.
    const bool stops_load = rule.checked_at == Phase::kLoad && rule.effect != Outcome::kFallsBack &&
                            model_[root].kind != GraphKind::kFunction;
    if (!report_.runs(graph) && !stops_load) finding.effect = Outcome::kRuns;
    // A kernel that fails only when it runs does no harm in a branch that the inputs never reach. A delegate fails as
    // it starts.
    const bool is_kernel = rule.checked_at == Phase::kRun && report_.stack_[finding.backend].fallback.empty();
    if (is_kernel && finding.effect == Outcome::kFails && model_[graph].kind != GraphKind::kFunction)
      finding.effect = Outcome::kUnknown;
    return true;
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
      if (id != kNoFindings && !(report_.runs(graph) && always_runs[Index(graph)])) {
        id = judgements().Changed(id, [&](Finding& finding) { return Discount(finding, graph); });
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
                                      const Interrupt& interrupt, Purpose purpose, const Fingerprints* fingerprints) {
  for (const Stack::Backend& backend : stack.backends) {
    if (purpose != Purpose::kQuestion) OPLENS_RETURN_IF_ERROR(CheckFormat(*backend.profile, model.dialect()));
  }
  return CatchStatus([&]() -> absl::StatusOr<SupportReport> {
    return Analysis(model, stack, faults, interrupt).Run(purpose, fingerprints);
  });
}

}  // namespace oplens
