#include "core/diff/diff.h"

#include <algorithm>

#include "core/base/alongside.h"
#include "core/diff/fault_changes.h"
#include "core/diff/graph_changes.h"
#include "core/diff/grouping.h"
#include "core/diff/interface.h"
#include "core/diff/node_changes.h"
#include "core/diff/pair_steps.h"
#include "core/support/support.h"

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
  Change change{Change::Aspect::kVerdict, reports.after.stack().name, VerdictText(reports.before, entry.old_node),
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

void Drop(Aspects ignored, Changes& changes) {
  std::erase_if(changes, [&](const Change& change) { return ignored.Has(change.aspect) && !change.is_setting; });
}

void CompareNodes(Counterparts& counterparts, NodeComparer& comparer, const Diff::Reports* reports, Aspects ignored,
                  Diff& diff) {
  const Flow &old_flow = counterparts.matcher.before.flow, &new_flow = counterparts.matcher.after.flow;
  const Pairing& pairing = counterparts.nodes;
  absl::flat_hash_map<NodeId, Change> moves = CompareOrderOfEffects(counterparts);
  const auto add = [&](Diff::Entry entry) {
    if (const auto move = moves.extract(entry.new_node)) entry.changes.push_back(move.mapped());
    if (reports) CompareVerdicts(*reports, entry);
    Drop(ignored, entry.changes);
    if (entry.old_node == kNoNode || entry.new_node == kNoNode || !entry.changes.empty())
      diff.nodes.push_back(std::move(entry));
  };
  for (const StepId step : new_flow.steps()) {
    const NodeId node = new_flow[step].node;
    if (node == kNoNode || IsOnlyAnOperand(new_flow, step)) continue;
    const NodeId was = pairing.OldOf(node);
    add({was, node, was == kNoNode ? Changes() : comparer.Compare(was, node)});
  }
  for (const StepId step : old_flow.steps()) {
    const NodeId node = old_flow[step].node;
    if (node == kNoNode || IsOnlyAnOperand(old_flow, step)) continue;
    const StepId partner = counterparts.matcher.before.Partner(step);
    if (pairing.NewOf(node) == kNoNode) {
      add({node, kNoNode});
    } else if (IsOnlyAnOperand(new_flow, partner)) {  // And so passed over above.
      add({node, new_flow[partner].node, comparer.Compare(node, new_flow[partner].node)});
    }
  }
  SortEntries(pairing, old_flow.model().node_count(), diff.nodes);
}

// Read while the nodes are being paired.
std::future<absl::StatusOr<Remainder>> ReadRemainder(const Model& model, const Interrupt& interrupt) {
  return Alongside(model.node_count(), [&] { return Remainder::Of(model, interrupt); });
}

absl::StatusOr<Diff> Compare(const Model& old_model, const Model& new_model, const Diff::Reports* reports,
                             Aspects ignored, const Interrupt& interrupt) {
  auto old_reading = ReadRemainder(old_model, interrupt), new_reading = ReadRemainder(new_model, interrupt);
  matching::Traits old_flow(old_model, Flow::Calls::kKept), new_flow(new_model, Flow::Calls::kKept);
  const std::unique_ptr<matching::Matcher> matcher = matching::PairSteps(old_flow, new_flow, interrupt);
  OPLENS_TRY(old_remainder, old_reading.get());
  OPLENS_TRY(new_remainder, new_reading.get());

  Counterparts counterparts(*matcher);
  WeightComparer weights(old_model, new_model, interrupt);
  RemainderComparer remainders(old_remainder, new_remainder, counterparts, weights);
  ValueComparer values(counterparts, weights, remainders, ignored);
  NodeComparer nodes(counterparts, values, remainders);
  Diff diff{.changes = CompareFormats(old_model, new_model)};
  const auto add = [&](Changes changes) { std::ranges::move(changes, std::back_inserter(diff.changes)); };
  remainders.Compare({}, {}, [] { return std::string(); }, diff.changes);
  const Changes signatures = CompareSignatures(old_model, new_model);
  add(signatures);
  CompareNodes(counterparts, nodes, reports, ignored, diff);
  add(CompareGraphs(counterparts, values, remainders, !signatures.empty()));
  add(CompareUnusedValues(counterparts, values));
  add(weights.CompareStateFiles(ignored.Has(Change::Aspect::kWeights)));
  Drop(ignored, diff.changes);
  if (diff.empty() && !ignored.Has(Change::Aspect::kOther)) add(CompareFaults(old_model, new_model, interrupt));
  // Such bytes may be of any aspect.
  if (diff.empty() && ignored.bits() == 0) add(remainders.LastResorts());

  if (weights.unread_count() > 0) {
    diff.warnings.push_back(absl::StrCat(weights.unread_count(), " of the constants or files could not be compared (",
                                         weights.first_failure().message(), ")"));
  }
  if (&old_model != &new_model) std::ranges::move(remainders.Doubts(ignored), std::back_inserter(diff.warnings));
  if (!diff.nodes.empty()) {
    diff.quantization = ReportQuantization(counterparts, ignored.Has(Change::Aspect::kWeights), interrupt);
  }
  GroupEntries(old_model, new_model, diff);
  return diff;
}

}  // namespace

absl::StatusOr<Diff> Diff::Between(const Model& old_model, const Model& new_model, const Reports* reports,
                                   Aspects ignored, const Interrupt& interrupt) {
  return CatchStatus([&] { return Compare(old_model, new_model, reports, ignored, interrupt); });
}

}  // namespace oplens
