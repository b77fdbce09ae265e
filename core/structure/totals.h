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
  Sizes(const Hierarchy& tree, std::shared_ptr<const NodeCosts> costs);

  Size Of(const Hierarchy& tree, MemberId member) const;

 private:
  std::shared_ptr<const NodeCosts> costs_;
  std::vector<Size> groups_;
};

// What one backend makes of a member's nodes.
struct Tally {
  uint32_t nodes = 0;
  uint32_t unsupported = 0;
  uint32_t unknown = 0;
  uint32_t partition = kNoPartition;  // If one holds them all.

  // The worst of the verdicts.
  Verdict verdict() const {
    return unsupported > 0 ? Verdict::kUnsupported : unknown > 0 ? Verdict::kUnknown : Verdict::kSupported;
  }
};

class Tallies {
 public:
  Tallies(const Hierarchy& tree, const SupportReport& report);

  Tally Of(const Hierarchy& tree, MemberId member) const;

 private:
  std::vector<Verdict> verdicts_;
  std::vector<uint32_t> partitions_;
  std::vector<Tally> groups_;
};

}  // namespace oplens
