// Findings in words. They are worked out anew when asked for, since most are never read.
#include <absl/strings/strip.h>

#include "core/support/rewrite/rewrite_kinds.h"
#include "core/support/support.h"

namespace oplens {
namespace {

std::string NodeText(const Model& model, NodeId node) {
  return absl::StrCat("node ", model.Address(node), " (", ToUtf8(model[model.op(node).name].substr(0, 100)), ")");
}

// Whether the node itself breaks the rule.
bool Breaks(const Judgement& judgement, RuleId rule) {
  return std::ranges::any_of(judgement.findings,
                             [&](const Finding& finding) { return finding.rule == rule && !finding.follows_another; });
}

std::string SeenOfNode(const JudgedGraph& graph, NodeId node, RuleId rule) {
  std::string seen;
  WorkMeter meter;
  if (rule == kListedRule || rule == kVersionRule) return SeenOfOp(graph, (*graph.model)[node].op, rule);
  if (Index(rule) >= kEngineRuleCount && (*graph.profile)[rule].has_tests()) {
    Evaluator(graph.SubjectOf(node), meter).Holds((*graph.profile)[rule], &seen);
  }
  return seen;
}

}  // namespace

std::string Reason::Message() const {
  return seen.empty() ? rule->says : absl::StrCat(absl::StripSuffix(rule->says, "."), "; ", seen, ".");
}

std::string BackendRun::SeenOfPlaced(NodeId placed, RuleId rule, const Judgements& judgements) const {
  const Model& model = *placement_.graph.model;
  const auto blame = [&](NodeId culprit) {
    const std::string seen =
        Breaks(judgements[placement_.judgements[Index(culprit)]], rule) && (*file_.profile)[rule].has_tests()
            ? SeenOfPlaced(culprit, rule, judgements)
            : "";
    const std::string where = NodeText(*file_.model, FileAnchor(culprit));
    return seen.empty() ? absl::StrCat(where, " stands in the way") : absl::StrCat("at ", where, ", ", seen);
  };
  if (const auto found = placement_.culprits.find({placed, rule}); found != placement_.culprits.end()) {
    return blame(found->second);
  }
  if (!Breaks(judgements[placement_.judgements[Index(placed)]], rule)) {
    for (const GraphId reached : {model[placed].graph, kNoGraph}) {
      const auto found = placement_.graph_culprits.find({reached, rule});
      if (found != placement_.graph_culprits.end()) return blame(found->second);
    }
    return "";
  }
  const NodeId judged = final_.Anchor(placed);
  const bool is_judged = Breaks(judgements[judged_findings_[Index(judged)]], rule);
  const JudgedGraph& graph = is_judged ? judged_.graph : placement_.graph;
  const NodeId node = is_judged ? judged : placed;
  std::string seen = SeenOfNode(graph, node, rule);
  if (rule == kListedRule || (*graph.model)[node].op == (*file_.model)[FileAnchor(placed)].op) return seen;
  return absl::StrCat("in ", ToUtf8((*graph.model)[graph.model->op(node).name]), seen.empty() ? "" : ", ", seen);
}

std::vector<std::string> BackendRun::Seen(NodeId node, const Finding& finding, const Judgements& judgements) const {
  constexpr size_t kMostTexts = 4;
  if (const auto fault = fault_messages_.find({node, finding.rule}); fault != fault_messages_.end()) {
    return {ToUtf8(fault->second)};
  }
  if (Breaks(judgements[at_load_[Index(node)]], finding.rule)) return {SeenOfNode(file_, node, finding.rule)};
  std::vector<std::string> texts;
  for (const NodeId placed : PlacedAs(node)) {
    if (texts.size() == kMostTexts) break;
    const std::vector<Finding>& findings = judgements[placement_.judgements[Index(placed)]].findings;
    const auto own = std::ranges::find(findings, finding.rule, &Finding::rule);
    if (own == findings.end() || own->verdict < finding.verdict) continue;
    std::string seen = SeenOfPlaced(placed, finding.rule, judgements);
    if (const NodeId anchor = FileAnchor(placed); anchor != node) {
      seen = absl::StrCat("at ", NodeText(*file_.model, anchor), seen.empty() ? "" : ", ", seen);
    }
    if (std::ranges::count(texts, seen) == 0) texts.push_back(std::move(seen));
  }
  if (texts.empty()) texts.emplace_back();
  return texts;
}

std::vector<string_view> BackendRun::Becomes(NodeId node, bool is_taken) const {
  const Model& model = *placement_.graph.model;
  std::vector<string_view> names;
  bool is_changed = false;
  for (const NodeId placed : PlacedAs(node)) {
    if (FileAnchor(placed) != node || model[placed].gap == final_.tentative) continue;
    // One copy is enough of a node in a function that is called many times.
    if (model[placed].op == (*file_.model)[node].op && !is_changed && !names.empty()) break;
    const bool is_exempt = !is_exempt_.empty() && is_exempt_[Index(final_.Anchor(placed))];
    const std::vector<string_view> labels =
        is_taken && !is_exempt ? LabelsOf(placement_.graph, placed) : std::vector<string_view>();
    is_changed |= !labels.empty() || model[placed].op != (*file_.model)[node].op;
    if (labels.empty()) names.push_back(model[model.op(placed).name]);
    names.insert(names.end(), labels.begin(), labels.end());
  }
  if (!is_changed) names.clear();
  return names;
}

std::vector<Reason> SupportReport::Explain(NodeId node) const {
  std::vector<Reason> reasons;
  for (const Finding& finding : judgement(node).findings) {
    WorkMeter meter;
    const BackendRun& run = runs_[finding.backend];
    // The placed graph also knows its folds, but has the file's nodes only if nothing was rewritten.
    const JudgedGraph& graph = run.placement().graph.model == run.file().model ? run.placement().graph : run.file();
    Evaluator evaluator(graph.SubjectOf(node), meter);
    const bool has_hint = !finding.follows_another && evaluator.When(rule(finding).hint_when) == Truth::kTrue;
    for (std::string& seen : run.Seen(node, finding, judgements_)) {
      reasons.push_back({finding, &stack_[finding.backend], &rule(finding), std::move(seen),
                         has_hint ? string_view(rule(finding).hint) : "", node});
    }
  }
  std::ranges::stable_sort(reasons, std::greater(),
                           [](const Reason& one) { return std::pair(one.finding.verdict, one.finding.effect); });
  return reasons;
}

}  // namespace oplens
