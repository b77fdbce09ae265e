#pragma once

#include "core/diff/diff.h"
#include "core/layers/layers.h"
#include "core/structure/totals.h"

// What a picture's colours and marks show.
namespace oplens {

// A member's part of a model's MACs, parameters, activations or time.
struct Share {
  Share& operator+=(const Share& part) {
    known += part.known;
    has_unknown |= part.has_unknown;
    return *this;
  }

  double known = 0;  // Of all that is known, from 0 to 1.
  bool has_unknown = false;
};

// `ranking` must be by node.
Sums<Share> SumShares(const Hierarchy& tree, const LayerRanking& ranking);

struct ChangeCount {
  ChangeCount& operator+=(const ChangeCount& part) {
    added += part.added;
    removed += part.removed;
    changed += part.changed;
    return *this;
  }
  uint32_t total() const { return added + removed + changed; }

  uint32_t added = 0;
  uint32_t removed = 0;
  uint32_t changed = 0;
};

// On the old model.
Sums<ChangeCount> SumChanges(const Hierarchy& old_tree, const Diff& diff);
// On the new one, where a removed node counts for the innermost of its scopes that is left.
Sums<ChangeCount> SumChanges(const Hierarchy& old_tree, const Hierarchy& new_tree, const Diff& diff);

// At most one of the three tables is set. With none, colours show the classes of ops.
struct Paint {
  // How a member looks.
  struct Look {
    string_view color;    // As "#rrggbb"; legible on light and on dark.
    double emphasis = 0;  // From 0 to 1.
    std::string note;     // The same in words, unless the verdict's mark says it all.
    string_view change;   // "added", "removed", "changed" or nothing.
    std::optional<Verdict> verdict;
  };

  Look Of(const Hierarchy& tree, MemberId member) const;
  // Whether it is or holds something refused, changed or costly, which a picture must not fold away.
  bool StandsOut(MemberId member) const;

  std::shared_ptr<const Tallies> tallies;
  std::shared_ptr<const Sums<Share>> shares;
  std::shared_ptr<const Sums<ChangeCount>> changes;
  bool by_partition = false;
};

// "812", "3.4k", "1.2M".
std::string Roughly(uint64_t count);

}  // namespace oplens
