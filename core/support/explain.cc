// Findings in words. They are worked out anew when asked for, since most are never read.
#include <absl/strings/strip.h>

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
        Breaks(judgements[placement_.judgements[Index(culprit)]], rule) && (*file().profile)[rule].has_tests()
            ? SeenOfPlaced(culprit, rule, judgements)
            : "";
    const std::string where = NodeText(*file().model, rewriting_.FileAnchor(culprit));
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
  const NodeId judged = rewriting_.placed().Anchor(placed);
  const bool is_judged = Breaks(judgements[judged_findings_[Index(judged)]], rule);
  const JudgedGraph& graph = is_judged ? rewriting_.judged().graph : placement_.graph;
  const NodeId node = is_judged ? judged : placed;
  std::string seen = SeenOfNode(graph, node, rule);
  if (rule == kListedRule || (*graph.model)[node].op == (*file().model)[rewriting_.FileAnchor(placed)].op) return seen;
  return absl::StrCat("in ", ToUtf8((*graph.model)[graph.model->op(node).name]), seen.empty() ? "" : ", ", seen);
}

std::vector<std::string> BackendRun::Seen(NodeId node, const Finding& finding, const Judgements& judgements) const {
  constexpr size_t kMostTexts = 4;
  if (const auto fault = load_checks_.fault_messages.find({node, finding.rule});
      fault != load_checks_.fault_messages.end()) {
    return {ToUtf8(fault->second)};
  }
  if (Breaks(judgements[load_checks_.of_node[Index(node)]], finding.rule))
    return {SeenOfNode(file(), node, finding.rule)};
  node = rewriting_.StandIn(node);
  std::vector<std::string> texts;
  for (const NodeId placed : rewriting_.PlacedAs(node)) {
    if (texts.size() == kMostTexts) break;
    const std::vector<Finding>& findings = judgements[placement_.judgements[Index(placed)]].findings;
    const auto own = std::ranges::find(findings, finding.rule, &Finding::rule);
    if (own == findings.end() || own->verdict < finding.verdict) continue;
    std::string seen = SeenOfPlaced(placed, finding.rule, judgements);
    if (const NodeId anchor = rewriting_.FileAnchor(placed); anchor != node) {
      seen = absl::StrCat("at ", NodeText(*file().model, anchor), seen.empty() ? "" : ", ", seen);
    }
    if (std::ranges::count(texts, seen) == 0) texts.push_back(std::move(seen));
  }
  if (texts.empty()) texts.emplace_back();
  return texts;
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
