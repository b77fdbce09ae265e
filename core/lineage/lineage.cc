#include "core/lineage/lineage.h"

#include "core/lineage/gaps.h"
#include "core/lineage/link_steps.h"
#include "core/lineage/opaque_links.h"

namespace oplens {

using matching::Family;
using matching::Flow;
using matching::StepId;

Lineage::Lineage(const Model& source, const Model& made)
    : runs_(made.node_count()), fates_(source.node_count(), Fate::kNone) {}

absl::StatusOr<Lineage> Lineage::Trace(const Model& source, const Model& made, const Interrupt& interrupt) {
  return CatchStatus([&]() -> absl::StatusOr<Lineage> {
    if (std::optional<matching::OpaqueLinks> found = matching::LinkCompiled(source, made, interrupt)) {
      Lineage compiled(source, made);
      compiled.Adopt(*std::move(found));
      return compiled;
    }
    matching::Traits old_flow(source, Flow::Calls::kInlined), new_flow(made, Flow::Calls::kInlined);
    const matching::Attempt attempt = LinkSteps(old_flow, new_flow, interrupt);
    Lineage lineage(source, made);
    lineage.mismatch_ = attempt.fit.mismatch;
    if (lineage.mismatch_.empty()) {
      lineage.CollectLinks(*attempt.matcher);
      lineage.CollectPlaces(attempt);
      lineage.CollectFates(*attempt.matcher);
    } else {
      std::ranges::fill(lineage.fates_, Fate::kUnknown);
    }
    return lineage;
  });
}

void Lineage::CollectLinks(const matching::Matcher& matcher) {
  const Flow &old_flow = matcher.before.flow, &new_flow = matcher.after.flow;
  struct Found {
    NodeId node;
    StepId old_step;
    Evidence evidence;
    auto operator<=>(const Found&) const = default;
  };
  std::vector<Found> found;
  for (const StepId step : new_flow.steps()) {
    if (new_flow[step].node == kNoNode) continue;
    matcher.after.ForEachLink(step, [&](const matching::MatchSide::Link& link) {
      // An identity does no work that another op could take over.
      const bool is_passed = old_flow.kind(link.other).family == Family::kIdentity &&
                             link.other != matcher.after.Partner(step) && link.evidence != Evidence::kRecorded;
      if (old_flow[link.other].node != kNoNode && !is_passed)
        found.push_back({new_flow[step].node, link.other, link.evidence});
    });
  }
  if (!std::ranges::is_sorted(found)) std::ranges::sort(found);

  // A node in a function has a step for each call.
  std::vector<NodeId> last_user(fates_.size(), kNoNode);
  for (const auto& [node, old_step, evidence] : found) {
    const NodeId source = old_flow[old_step].node;
    if (std::exchange(last_user[Index(source)], node) == node) continue;
    Slice<Link>& run = runs_[Index(node)];
    const uint32_t link = links_.Add({source, evidence});
    if (run.count++ == 0) {
      run.first = link;
      ++linked_count_;
    }
    fates_[Index(source)] = Fate::kKept;
  }
}

void Lineage::CollectPlaces(const matching::Attempt& attempt) {
  const Flow &old_flow = attempt.matcher->before.flow, &new_flow = attempt.matcher->after.flow;
  for (const matching::PlaceLink& place : attempt.places) {
    const NodeId node = new_flow[place.new_step].node;
    if (node == kNoNode || !SourcesOf(node).empty()) continue;
    linked_count_ +=
        places_.try_emplace(node, Place{old_flow[place.old_step].node, place.evidence, place.has_line}).second;
  }
}

const Lineage::Place* Lineage::PlaceOf(NodeId made) const {
  const auto found = places_.find(made);
  return found == places_.end() ? nullptr : &found->second;
}

void Lineage::CollectFates(matching::Matcher& matcher) {
  const Flow& flow = matcher.before.flow;
  absl::flat_hash_set<matching::PartId> converted;
  for (const auto& [old_root, new_root] : matcher.RootPairs()) converted.insert(old_root);
  const std::vector<bool> unexplained = FindUnexplained(matcher);
  for (const StepId step : flow.steps()) {
    if (flow.kind(step).is_port() || flow[step].is_inlined) continue;
    Fate& fate = fates_[Index(flow[step].node)];
    if (fate == Fate::kKept || !converted.contains(flow[step].root)) continue;
    const bool is_folded = flow[step].role == matching::Role::kFixed && !flow.consumers(step).empty();
    fate = std::min(fate, unexplained[Index(step)] ? Fate::kUnknown : is_folded ? Fate::kFolded : Fate::kRemoved);
  }
}

}  // namespace oplens
