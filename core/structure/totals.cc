#include "core/structure/totals.h"

namespace oplens {

Sizes::Sizes(const Hierarchy& tree, std::shared_ptr<const NodeCosts> costs)
    : costs_(std::move(costs)), groups_(tree.group_count()) {
  for (const MemberId group : tree.top_down() | std::views::reverse) {
    Size& sum = groups_[tree.group_index(group)];
    for (const MemberId member : tree.members(group)) {
      const Size part = Of(tree, member);
      sum.nodes += part.nodes;
      sum.cost += part.cost;
    }
  }
  if (costs_) groups_[tree.group_index(tree.root())].cost.macs = costs_->model_macs();
}

Size Sizes::Of(const Hierarchy& tree, MemberId member) const {
  if (tree.is_group(member)) return groups_[tree.group_index(member)];
  if (!tree.is_node(member)) return {};
  return {1, costs_ ? (*costs_)[NodeOf(member)] : Cost{Amount::Unknown(), Amount::Unknown(), Formula::Unknown()}};
}

Tally& Tally::operator+=(const Tally& part) {
  if (part.nodes == 0) return *this;
  partition = nodes == 0 || partition == part.partition ? part.partition : kNoPartition;
  nodes += part.nodes;
  unsupported += part.unsupported;
  unknown += part.unknown;
  return *this;
}

Tallies TallyFile(const Hierarchy& tree, const SupportReport& report) {
  const std::vector<uint32_t> partitions = FormPartitions(report).of_node;
  std::vector<Tally> tallies(tree.member_count());
  for (const NodeId node : tree.model().nodes()) {
    tallies[Index(node)] = Tally::Of(report.verdict(node), partitions[Index(node)]);
  }
  return {tree, std::move(tallies)};
}

Tallies TallyRewritten(const Hierarchy& tree, const SupportReport& report) {
  std::vector<uint32_t> partitions = FormPartitions(report).of_placed;
  partitions.resize(tree.model().node_count(), kNoPartition);  // Empty if the backend forms none.
  const BackendRun& run = report.first_run();
  std::vector<Tally> tallies(tree.member_count());
  for (const NodeId node : tree.model().nodes()) {
    // A backend may claim a node and then fail on it.
    const Judgement& in_file = report.judgement(run.rewriting().FileAnchor(node));
    const Verdict claim = run.placement().claims[Index(node)];
    const Verdict verdict = in_file.effect > Outcome::kFallsBack ? std::max(claim, in_file.verdict) : claim;
    tallies[Index(node)] = Tally::Of(verdict, partitions[Index(node)]);
  }
  return {tree, std::move(tallies)};
}

}  // namespace oplens
