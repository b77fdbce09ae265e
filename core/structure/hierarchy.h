#pragma once

#include <functional>
#include <vector>

#include "core/base/hash_index.h"
#include "core/ir/model.h"

namespace oplens {

class ScopeFinder;

// Nodes come first, numbered as in the model; then ports, the inputs and outputs of graphs; then groups.
enum class MemberId : uint32_t {};
inline constexpr MemberId kNoMember{UINT32_MAX};
inline MemberId MemberOf(NodeId node) { return MemberId{Index(node)}; }
inline NodeId NodeOf(MemberId member) { return NodeId{Index(member)}; }

enum class MemberKind : uint8_t { kNode, kInput, kOutput, kModel, kGraph, kScope, kRange };
enum class EdgeKind : uint8_t { kData, kControl, kCall };

struct Edge {
  MemberId source;
  MemberId target;
  ValueId value = kNoValue;  // Of a data edge.
  EdgeKind kind = EdgeKind::kData;
};

// A model's nodes as a tree of groups, none of them long. Built in linear time, after which reading one group costs
// nothing for the size of the rest. The model must outlive it.
class Hierarchy {
 public:
  struct Port {
    ValueId value;
    GraphId graph;
    MemberKind kind;
  };

  struct Group {
    uint64_t key = 0;  // A hash of its place in the tree, and so the same for another export of the model.
    string_view path;  // A range has that of its scope.
    Slice<MemberId> members;
    Slice<Edge> edges;
    GraphId graph = kMainGraph;
    uint32_t main_nodes = 0;  // In an outline: its nodes that are not auxiliary.
    uint32_t repeats = 0;     // In an outline: how many equal blocks it consists of, if several.
    uint8_t depth = 0;
    MemberKind kind = MemberKind::kScope;
  };

  // For a model that was rewritten from another: each node goes into the scope of the one that it stands for.
  struct Original {
    const Model* model = nullptr;
    std::function<NodeId(NodeId)> node_of;
  };

  explicit Hierarchy(const Model& model) : Hierarchy(model, false, {}) {}
  // An outline also gathers repeated blocks and runs of loose nodes into ranges, and knows which nodes are auxiliary.
  Hierarchy(const Model& model, bool is_outline, const Original& original);

  const Model& model() const { return *model_; }
  MemberId root() const { return MemberId{first_group_}; }
  bool is_node(MemberId member) const { return Index(member) < model_->node_count(); }
  bool is_group(MemberId member) const { return Index(member) >= first_group_; }
  MemberKind kind(MemberId member) const;
  GraphId GraphOf(MemberId member) const;
  const Port& port(MemberId member) const { return ports_[Index(member) - model_->node_count()]; }
  const Group& group(MemberId member) const { return groups_[group_index(member)]; }

  // Nodes and ports.
  uint32_t leaf_count() const { return first_group_; }

  uint32_t member_count() const { return first_group_ + groups_.size(); }

  bool is_outline() const { return is_outline_; }
  // Only an outline has these two: see auxiliary.h. A scope or range is auxiliary if all that it holds is.
  uint32_t main_nodes(MemberId member) const;
  bool is_auxiliary(MemberId member) const;

  // For side tables of groups.
  uint32_t group_count() const { return groups_.size(); }
  uint32_t group_index(MemberId member) const { return Index(member) - first_group_; }
  // Each group before those that it holds.
  std::span<const MemberId> top_down() const { return top_down_; }

  // kNoMember for the root.
  MemberId parent(MemberId member) const { return parents_[Index(member)]; }
  // A group's own members, in file order.
  std::span<const MemberId> members(MemberId id) const {
    return std::span(members_).subspan(group(id).members.first, group(id).members.count);
  }
  // A range's first member that is no range; any other member itself.
  MemberId FirstOf(MemberId member) const;
  // The edges whose ends lie in two different members of the group.
  std::span<const Edge> edges(MemberId id) const {
    return std::span(edges_).subspan(group(id).edges.first, group(id).edges.count);
  }

  // The node or input that a value comes from; kNoMember for a weight.
  MemberId SourceOf(ValueId value) const;
  // The outputs of graphs that a value is.
  std::span<const MemberId> OutputsOf(ValueId value) const;
  // The data and control edges into a node or port.
  template <typename Visit>
  void ForEachEdgeInto(MemberId target, Visit visit) const;

  // A node's address, "port-" and a port's number, or "group-" and a group's key.
  std::string Id(MemberId member) const;
  // kNoMember if there is none. A scope that holds one member only gives that member.
  MemberId FindId(string_view id) const;
  MemberId FindPath(GraphId graph, string_view path) const;

  // The node's name for a label: one of its fused names, with the module as the user's code spells it.
  string_view ShortName(NodeId node) const;

 private:
  friend class HierarchyBuilder;

  MemberId FindKey(uint64_t key) const;

  const Model* model_;
  bool is_outline_;
  std::vector<bool> is_auxiliary_;  // By node.
  uint32_t first_group_ = 0;
  std::vector<Port> ports_;
  Pool<Group> groups_;
  HashIndex<MemberId> by_key_;
  std::shared_ptr<ScopeFinder> scopes_;  // Holds the paths that the model does not spell out.
  absl::flat_hash_map<NodeId, std::string> respelled_;
  std::vector<MemberId> parents_;
  std::vector<MemberId> members_;
  std::vector<MemberId> top_down_;
  std::vector<Edge> edges_;
  absl::flat_hash_map<ValueId, MemberId> inputs_;
  absl::flat_hash_map<ValueId, std::vector<MemberId>> outputs_;
};

template <typename Visit>
void Hierarchy::ForEachEdgeInto(MemberId target, Visit visit) const {
  const auto flow = [&](ValueId value) {
    if (const MemberId source = SourceOf(value); source != kNoMember) visit(Edge{source, target, value});
  };
  if (!is_node(target)) {
    if (port(target).kind == MemberKind::kOutput) flow(port(target).value);
    return;
  }
  const Model& model = *model_;
  for (const ValueId value : model.inputs(NodeOf(target))) flow(value);
  for (const NodeId control : model[model[NodeOf(target)].control_inputs]) {
    visit(Edge{MemberOf(control), target, kNoValue, EdgeKind::kControl});
  }
}

}  // namespace oplens
