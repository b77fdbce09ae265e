#include "core/picture/paint.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <cmath>

#include "core/ir/operands.h"

namespace oplens {
namespace {

using Look = Paint::Look;

constexpr string_view kBlue = "#3b82f6", kTeal = "#14a3a3", kGreen = "#22a065", kAmber = "#d98e04", kRed = "#e5484d",
                      kViolet = "#8b5cf6", kPink = "#d6559f", kOrange = "#ea7431", kGrey = "#8b95a5";
constexpr double kFinding = 0.25;  // The emphasis of what is refused or changed.

// "3 refused, 1 unknown".
std::string CountsText(std::initializer_list<std::pair<uint32_t, string_view>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, word] : counts) {
    if (count > 0) parts.push_back(absl::StrCat(Roughly(count), " ", word));
  }
  return absl::StrJoin(parts, ", ");
}

Look ByClass(const Hierarchy& tree, MemberId member) {
  // The first that an op is in gives its colour.
  constexpr std::pair<string_view, string_view> kColors[] = {
      {"control_flow", kPink}, {"convolution", kBlue},   {"matmul", kBlue},        {"attention", kBlue},
      {"recurrent", kBlue},    {"activation", kOrange},  {"normalization", kTeal}, {"pooling", kTeal},
      {"reduction", kTeal},    {"quantization", kAmber}, {"elementwise", kViolet}};
  for (const auto& [class_name, color] : kColors) {
    if (tree.is_node(member) && IsInClass(tree.model(), NodeOf(member), class_name)) return {color};
  }
  return {kGrey};
}

Look ByVerdict(const Tally& tally, bool is_group, bool by_partition) {
  constexpr string_view kVerdictColors[] = {kGreen, kAmber, kRed};
  constexpr string_view kPartitionColors[] = {kBlue, kTeal, kViolet, kGreen, kPink};
  if (tally.nodes == 0) return {kGrey};
  Look look = {.color = kVerdictColors[Index(tally.verdict())], .verdict = tally.verdict()};
  if (tally.verdict() != Verdict::kSupported) {
    look.emphasis = kFinding;
    if (is_group) look.note = CountsText({{tally.unsupported, "refused"}, {tally.unknown, "unknown"}});
  } else if (by_partition) {
    look.color =
        tally.partition == kNoPartition ? kGrey : kPartitionColors[tally.partition % std::size(kPartitionColors)];
  }
  if (by_partition && tally.partition != kNoPartition) look.note = absl::StrCat("partition ", tally.partition);
  return look;
}

Look ByShare(const Share& share) {
  if (share.known <= 0) return {.color = kGrey, .note = share.has_unknown ? "unknown" : ""};
  const double percent = 100 * share.known;
  const std::string figure = percent < 0.1 ? "<0.1%" : absl::StrFormat("%.*f%%", percent < 9.95 ? 1 : 0, percent);
  // The square root tells small shares apart, and most shares are small.
  return {kOrange, std::sqrt(std::min(share.known, 1.0)), absl::StrCat(figure, share.has_unknown ? " + unknown" : "")};
}

Look ByChange(const ChangeCount& count, bool is_group) {
  if (count.total() == 0) return {kGrey};
  Look look = count.added == count.total()     ? Look{.color = kGreen, .change = "added"}
              : count.removed == count.total() ? Look{.color = kRed, .change = "removed"}
                                               : Look{.color = kAmber, .change = "changed"};
  look.emphasis = kFinding;
  look.note = is_group ? CountsText({{count.added, "added"}, {count.removed, "removed"}, {count.changed, "changed"}})
                       : std::string(look.change);
  return look;
}

// Ranges are numbered, so one with the same id may hold something else.
MemberId SurvivingScope(const Hierarchy& old_tree, const Hierarchy& new_tree, MemberId member) {
  while ((member = old_tree.parent(member)) != kNoMember) {
    if (old_tree.kind(member) != MemberKind::kScope) continue;
    const MemberId found = new_tree.FindId(old_tree.Id(member));
    if (found != kNoMember && new_tree.is_group(found)) return found;
  }
  return new_tree.root();
}

}  // namespace

std::string Roughly(uint64_t count) {
  if (count < 1000) return absl::StrCat(count);
  double scaled = static_cast<double>(count) / 1000;
  const char* unit = "kMGTPE";
  while (scaled >= 999.5) {
    scaled /= 1000;
    ++unit;
  }
  return absl::StrFormat("%.*f%c", scaled < 9.95 ? 1 : 0, scaled, *unit);
}

Sums<Share> SumShares(const Hierarchy& tree, const LayerRanking& ranking) {
  std::vector<Share> shares(tree.member_count());
  for (const Layer& layer : ranking.layers) {
    const double weight = ranking.Weight(layer);
    shares[Index(layer.node)] = {weight > 0 ? weight / ranking.total_weight : 0, !ranking.IsKnown(layer)};
  }
  return {tree, std::move(shares)};
}

Sums<ChangeCount> SumChanges(const Hierarchy& old_tree, const Diff& diff) {
  std::vector<ChangeCount> counts(old_tree.member_count());
  for (const Diff::Entry& entry : diff.nodes) {
    if (entry.old_node == kNoNode) continue;
    ChangeCount& count = counts[Index(entry.old_node)];
    ++(entry.new_node == kNoNode ? count.removed : count.changed);
  }
  return {old_tree, std::move(counts)};
}

Sums<ChangeCount> SumChanges(const Hierarchy& old_tree, const Hierarchy& new_tree, const Diff& diff) {
  std::vector<ChangeCount> counts(new_tree.member_count());
  for (const Diff::Entry& entry : diff.nodes) {
    if (entry.new_node == kNoNode) {
      ++counts[Index(SurvivingScope(old_tree, new_tree, MemberOf(entry.old_node)))].removed;
    } else {
      ChangeCount& count = counts[Index(entry.new_node)];
      ++(entry.old_node == kNoNode ? count.added : count.changed);
    }
  }
  return {new_tree, std::move(counts)};
}

Look Paint::Of(const Hierarchy& tree, MemberId member) const {
  if (tallies) return ByVerdict((*tallies)[member], tree.is_group(member), by_partition);
  if (shares) return ByShare((*shares)[member]);
  return changes ? ByChange((*changes)[member], tree.is_group(member)) : ByClass(tree, member);
}

bool Paint::StandsOut(MemberId member) const {
  constexpr double kNoticeableShare = 0.01;
  if (tallies) return (*tallies)[member].verdict() != Verdict::kSupported;
  if (shares) return (*shares)[member].known >= kNoticeableShare;
  return changes && (*changes)[member].total() > 0;
}

}  // namespace oplens
