#include "core/diff/diff.h"

#include "core/diff/interface.h"
#include "core/diff/node_changes.h"
#include "core/diff/pair_steps.h"
#include "core/support/verdict_word.h"

namespace oplens {
namespace {

using matching::Family;
using matching::Flow;
using matching::StepId;

// Some formats make a node of each constant. It is compared as an operand of the nodes that read it, as in the others.
bool IsOnlyAnOperand(const Flow& flow, StepId step) {
  const auto is_node = [&](StepId consumer) { return flow[consumer].node != kNoNode; };
  const ValueId result = flow[step].result;
  return flow.kind(step).family == Family::kConstant && result != kNoValue &&
         flow.model()[result].constant != kNoConstant && !flow.consumers(step).empty() &&
         std::ranges::all_of(flow.consumers(step), is_node);
}

std::string VerdictText(const SupportReport& report, NodeId node) {
  return node == kNoNode ? "" : std::string(VerdictWord(report.verdict(node)));
}

// A node that only one model has is worth a word only if the backend does not take it.
void CompareVerdicts(const Diff::Reports& reports, Diff::Entry& entry) {
  const Verdict was = entry.old_node == kNoNode ? Verdict::kSupported : reports.before.verdict(entry.old_node);
  const Verdict is = entry.new_node == kNoNode ? Verdict::kSupported : reports.after.verdict(entry.new_node);
  if (was == is) return;
  Change change{Change::Aspect::kVerdict, reports.after.profile().name, VerdictText(reports.before, entry.old_node),
                VerdictText(reports.after, entry.new_node)};
  if (is != Verdict::kSupported) {
    const std::vector<Reason> reasons = reports.after.Explain(entry.new_node);
    if (!reasons.empty()) change.note = absl::StrCat(reasons[0].Message(), " [", reasons[0].rule->id, "]");
  }
  entry.changes.push_back(std::move(change));
}

void SortEntries(const Pairing& pairing, uint32_t old_count, std::vector<Diff::Entry>& entries) {
  if (entries.empty()) return;
  std::vector<uint32_t> places(old_count);  // Of an old node: how many new nodes come before it.
  for (uint32_t i = 0, place = 0; i < old_count; ++i) {
    if (const NodeId kept = pairing.NewOf(NodeId{i}); kept != kNoNode) place = Index(kept) + 1;
    places[i] = place;
  }
  std::ranges::sort(entries, {}, [&](const Diff::Entry& entry) {
    const bool is_removed = entry.new_node == kNoNode;
    return std::tuple(is_removed ? places[Index(entry.old_node)] : Index(entry.new_node), !is_removed, entry.old_node);
  });
}

void CompareNodes(matching::Matcher& matcher, WeightComparer& weights, const Diff::Reports* reports, Diff& diff) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const Pairing pairing(matcher);
  NodeComparer comparer(matcher, pairing, weights);
  const auto add = [&](Diff::Entry entry) {
    if (reports) CompareVerdicts(*reports, entry);
    if (entry.old_node == kNoNode || entry.new_node == kNoNode || !entry.changes.empty())
      diff.nodes.push_back(std::move(entry));
  };
  for (const StepId step : new_flow.steps()) {
    const NodeId node = new_flow[step].node;
    if (node == kNoNode || IsOnlyAnOperand(new_flow, step)) continue;
    add({pairing.OldOf(node), node, pairing.OldOf(node) == kNoNode ? std::vector<Change>() : comparer.Compare(step)});
  }
  for (const StepId step : old_flow.steps()) {
    const NodeId node = old_flow[step].node;
    if (node != kNoNode && pairing.NewOf(node) == kNoNode && !IsOnlyAnOperand(old_flow, step)) add({node, kNoNode});
  }
  SortEntries(pairing, old_flow.model().node_count(), diff.nodes);
}

void CompareResults(const matching::Matcher& matcher, Diff& diff) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  const auto producer = [](const Flow& flow, StepId port) {
    const StepId from = flow.operands(port)[0].from;
    return flow[from].node == kNoNode ? std::string(flow.name(from)) : flow.model().Address(flow[from].node);
  };
  for (const StepId step : new_flow.steps()) {
    if (new_flow.kind(step).family != Family::kOutput || !matcher.after.IsLinked(step)) continue;
    if (!matching::IsRewired(matcher, step, 0)) continue;
    diff.changes.push_back({Change::Aspect::kInput, absl::StrCat("the source of output \"", new_flow.name(step), "\""),
                            producer(old_flow, matcher.after.Partner(step)), producer(new_flow, step)});
  }
}

}  // namespace

absl::StatusOr<Diff> Diff::Between(const Model& old_model, const Model& new_model, const Reports* reports,
                                   const Interrupt& interrupt) {
  return CatchStatus([&]() -> absl::StatusOr<Diff> {
    matching::Traits old_flow(old_model, Flow::Calls::kKept), new_flow(new_model, Flow::Calls::kKept);
    const std::unique_ptr<matching::Matcher> matcher = matching::PairSteps(old_flow, new_flow, interrupt);
    Diff diff{.changes = CompareFormats(old_model, new_model)};
    std::ranges::move(CompareSignatures(old_model, new_model), std::back_inserter(diff.changes));
    CompareResults(*matcher, diff);
    WeightComparer weights(old_model, new_model, interrupt);
    CompareNodes(*matcher, weights, reports, diff);
    std::ranges::move(weights.CompareStateFiles(), std::back_inserter(diff.changes));
    if (weights.unread_count() > 0) {
      diff.warnings.push_back(absl::StrCat(weights.unread_count(), " of the constants or files could not be compared (",
                                           weights.first_failure().message(), ")"));
    }
    return diff;
  });
}

}  // namespace oplens
