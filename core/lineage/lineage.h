#pragma once

#include "core/base/interrupt.h"
#include "core/origins/node_origins.h"

namespace oplens {
namespace matching {
class Matcher;
struct OpaqueLinks;
struct Attempt;
}  // namespace matching

// What became of a node of a source model. Where several hold, the first counts.
enum class Fate : uint8_t {
  kKept,     // Some node came from it.
  kUnknown,  // It may be in a node that has no links.
  kFolded,   // Into constants.
  kRemoved,
  kNone,  // It is an input, a call that was inlined, or in a function that was not converted.
};

// Which nodes of a source model each node of a converted or optimised model came from; see docs/lineage.md. It does
// not refer to the models.
class Lineage {
 public:
  struct Link {
    NodeId source;
    Evidence evidence;
  };

  // For a node that could have come from any of several in one module: one of those.
  struct Place {
    NodeId source;
    Evidence evidence;
    bool has_line;  // They are all on its line.
  };

  static absl::StatusOr<Lineage> Trace(const Model& source, const Model& made,
                                       const Interrupt& interrupt = NeverInterrupt);

  // In the order in which they ran. Empty if unknown.
  std::span<const Link> SourcesOf(NodeId made) const { return links_[runs_[Index(made)]]; }
  // Null unless its sources are unknown and its module is not.
  const Place* PlaceOf(NodeId made) const;
  Fate FateOf(NodeId source) const { return fates_[Index(source)]; }

  // The made model's nodes, and how many of them have links or a place.
  uint32_t node_count() const { return runs_.size(); }
  uint32_t linked_count() const { return linked_count_; }
  // Why the models are taken to be unrelated, and have no links; empty if they are related.
  const std::string& mismatch() const { return mismatch_; }

 private:
  Lineage(const Model& source, const Model& made);

  void Adopt(matching::OpaqueLinks found);
  void CollectLinks(const matching::Matcher& matcher);
  void CollectPlaces(const matching::Attempt& attempt);
  void CollectFates(matching::Matcher& matcher);

  Pool<Link> links_;
  std::vector<Slice<Link>> runs_;  // By made node.
  absl::flat_hash_map<NodeId, Place> places_;
  std::vector<Fate> fates_;
  uint32_t linked_count_ = 0;
  std::string mismatch_;
};

}  // namespace oplens
