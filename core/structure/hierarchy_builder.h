#pragma once

#include "core/structure/hierarchy.h"
#include "core/structure/scope_path.h"

namespace oplens {

// The steps of Hierarchy's constructor, in the order in which they run.
class HierarchyBuilder {
 public:
  HierarchyBuilder(Hierarchy& tree, const Hierarchy::Original& original)
      : tree_(tree), model_(tree.model()), original_(original) {}

  void Build();

 private:
  void AddPorts();
  void PlaceByName();
  void PlaceUnnamed();
  void ListMembers();
  void DropLoneScopes();
  void TakeFingerprints();
  void CutIntoRanges();
  void BucketEdges();

  MemberId FindOrAdd(MemberId parent, const Hierarchy::Group& wanted);
  MemberId AddScopes(MemberId top, ScopePath path);
  void Gather(MemberId id);
  void GatherPorts(MemberId id);
  bool IsLong(std::span<const MemberId> run) const;
  MemberId AddRange(MemberId id, string_view step, std::span<const MemberId> part);
  void SetMembers(MemberId id, std::span<const MemberId> level);
  void AddRanges(MemberId id, std::span<const MemberId> run, std::vector<MemberId>& level);
  MemberId CommonGroup(MemberId a, MemberId b) const;
  template <typename Visit>
  void ForEachLeaf(Visit visit) const;
  template <typename Visit>
  void ForEachEdge(Visit visit) const;

  MemberId& parent(MemberId member) { return tree_.parents_[Index(member)]; }
  Hierarchy::Group& group(MemberId member) { return tree_.groups_[tree_.group_index(member)]; }

  Hierarchy& tree_;
  const Model& model_;
  const Hierarchy::Original& original_;
  std::vector<uint64_t> fingerprints_;  // By member: equal for the same ops with weights of the same sizes.
  std::vector<MemberId> tops_;          // For each graph, the group of all of it.
};

}  // namespace oplens
