#include "core/structure/totals.h"

namespace oplens {
namespace {

void Add(Size& sum, const Size& part) {
  sum.nodes += part.nodes;
  sum.cost += part.cost;
}

void Add(Tally& sum, const Tally& part) {
  if (part.nodes == 0) return;
  sum.partition = sum.nodes == 0 || sum.partition == part.partition ? part.partition : kNoPartition;
  sum.nodes += part.nodes;
  sum.unsupported += part.unsupported;
  sum.unknown += part.unknown;
}

// Fills `groups` from the bottom up, so that `table` finds there the sums of the groups inside.
template <typename Table, typename Sum>
void SumGroups(const Hierarchy& tree, const Table& table, std::vector<Sum>& groups) {
  groups.resize(tree.group_count());
  for (const MemberId group : tree.top_down() | std::views::reverse) {
    for (const MemberId member : tree.members(group)) Add(groups[tree.group_index(group)], table.Of(tree, member));
  }
}

}  // namespace

Sizes::Sizes(const Hierarchy& tree, std::shared_ptr<const NodeCosts> costs) : costs_(std::move(costs)) {
  SumGroups(tree, *this, groups_);
  groups_[tree.group_index(tree.root())].cost.macs = costs_->model_macs();
}

Size Sizes::Of(const Hierarchy& tree, MemberId member) const {
  if (tree.is_group(member)) return groups_[tree.group_index(member)];
  return tree.is_node(member) ? Size{1, (*costs_)[NodeOf(member)]} : Size();
}

Tallies::Tallies(const Hierarchy& tree, const SupportReport& report) : partitions_(FormPartitions(report).of_node) {
  verdicts_.reserve(tree.model().node_count());
  for (const NodeId node : tree.model().nodes()) verdicts_.push_back(report.verdict(node));
  SumGroups(tree, *this, groups_);
}

Tally Tallies::Of(const Hierarchy& tree, MemberId member) const {
  if (tree.is_group(member)) return groups_[tree.group_index(member)];
  if (!tree.is_node(member)) return {};
  const Verdict verdict = verdicts_[Index(member)];
  return {1, verdict == Verdict::kUnsupported, verdict == Verdict::kUnknown, partitions_[Index(member)]};
}

}  // namespace oplens
