#include "core/support/support.h"

namespace oplens {
namespace {

std::string NodeText(const Model& model, NodeId node) {
  return absl::StrCat(model.Address(node), " (", ToUtf8(model[model.op(node).name].substr(0, 100)), ")");
}

}  // namespace

std::vector<Reason> SupportReport::Explain(NodeId node) const {
  std::vector<Reason> reasons;
  if (verdict(node) == Verdict::kSupported) return reasons;
  Pacer pacer;
  std::vector<Reason> own;
  JudgeNode(SubjectOf(node), plan(node), pacer, {.reasons = &own, .known = &outcome(node)});

  for (const Finding& finding : outcome(node).findings) {
    const Rule& rule = profile()[finding.rule];
    bool is_explained = false;
    for (Reason& reason : own) {
      if (reason.rule != &rule || reason.verdict != finding.verdict) continue;
      reasons.push_back(std::move(reason));
      is_explained = true;
    }
    if (is_explained) continue;
    Reason& reason = reasons.emplace_back(Reason{&rule, finding.verdict});
    const GraphId reached = rule.reach == Rule::Reach::kModel ? kNoGraph : model()[node].graph;
    if (const auto other = culprits_.find({node, finding.rule}); other != culprits_.end()) {
      reason.seen = absl::StrCat("node ", NodeText(model(), other->second), " stands in the way");
    } else if (const auto first = graph_culprits_.find({reached, finding.rule}); first != graph_culprits_.end()) {
      std::string seen;
      if (!rule.pass) Evaluator(SubjectOf(first->second), pacer).Holds(rule, &seen);
      reason.seen = absl::StrCat("at node ", NodeText(model(), first->second), seen.empty() ? "" : ", ", seen);
    }
  }
  std::ranges::stable_sort(reasons, std::greater(), &Reason::verdict);
  return reasons;
}

}  // namespace oplens
