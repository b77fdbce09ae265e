#pragma once

#include "core/cost/cost.h"
#include "core/structure/hierarchy.h"
#include "core/support/place/partitions.h"

// Sums for every member of a hierarchy, worked out once in linear time.
namespace oplens {

struct Size {
  uint32_t nodes = 0;
  Cost cost;
};

class Sizes {
 public:
  // Without `costs`, every cost is unknown.
  Sizes(const Hierarchy& tree, std::shared_ptr<const NodeCosts> costs);

  Size Of(const Hierarchy& tree, MemberId member) const;

 private:
  std::shared_ptr<const NodeCosts> costs_;
  std::vector<Size> groups_;
};

// A small record for each member. A group's starts as it is given, and its members' are added to it.
template <typename Sum>
class Sums {
 public:
  Sums(const Hierarchy& tree, std::vector<Sum> by_member) : sums_(std::move(by_member)) {
    for (const MemberId group : tree.top_down() | std::views::reverse) {
      for (const MemberId member : tree.members(group)) sums_[Index(group)] += sums_[Index(member)];
    }
  }

  const Sum& operator[](MemberId member) const { return sums_[Index(member)]; }

 private:
  std::vector<Sum> sums_;
};

// What one backend makes of a member's nodes.
struct Tally {
  static Tally Of(Verdict verdict, uint32_t partition) {
    return {1, verdict == Verdict::kUnsupported, verdict == Verdict::kUnknown, partition};
  }
  Tally& operator+=(const Tally& part);

  // The worst of the verdicts.
  Verdict verdict() const {
    return unsupported > 0 ? Verdict::kUnsupported : unknown > 0 ? Verdict::kUnknown : Verdict::kSupported;
  }

  uint32_t nodes = 0;
  uint32_t unsupported = 0;
  uint32_t unknown = 0;
  uint32_t partition = kNoPartition;  // If one holds them all.
};

using Tallies = Sums<Tally>;

// For a hierarchy of the file's nodes, and for one of those that the report's first backend places.
Tallies TallyFile(const Hierarchy& tree, const SupportReport& report);
Tallies TallyRewritten(const Hierarchy& tree, const SupportReport& report);

}  // namespace oplens
