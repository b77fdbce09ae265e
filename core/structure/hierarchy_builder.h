#pragma once

#include "core/structure/hierarchy.h"
#include "core/structure/scope_path.h"

namespace oplens {

// The steps of Hierarchy's constructor, in the order in which they run.
class HierarchyBuilder {
 public:
  explicit HierarchyBuilder(Hierarchy& tree) : tree_(tree), model_(tree.model()) {}

  void Build();

 private:
  void AddPorts();
  void PlaceByName();
  void PlaceUnnamed();
  void ListMembers();
  void DropLoneScopes();
  void CutIntoRanges();
  void BucketEdges();

  MemberId FindOrAdd(MemberId parent, const Hierarchy::Group& wanted);
  MemberId AddScopes(MemberId top, ScopePath path);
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
  std::vector<MemberId> tops_;  // For each graph, the group of all of it.
};

}  // namespace oplens
