#pragma once

#include "core/structure/hierarchy.h"

namespace oplens {

// The part of a model that is on screen. Its size is bounded, whatever the model's.
struct View {
  static constexpr size_t kMostBoxes = 2000;
  static constexpr size_t kMostLinks = 4000;
  static constexpr size_t kMostNeighbors = 200;
  static constexpr uint32_t kTop = UINT32_MAX;

  struct Box {
    MemberId member;
    uint32_t parent = kTop;  // The open box that it is in.
    bool is_open = false;
    bool is_outside = false;  // Not in the scope, but at the end of one of its edges.
  };

  // All edges of one kind between two boxes. Only a call may end at an open box.
  struct Link {
    uint32_t source;
    uint32_t target;
    EdgeKind kind;
    ValueId value;  // Of the first edge.
    uint32_t count = 0;
  };

  MemberId scope = kNoMember;   // None for a neighbourhood.
  MemberId center = kNoMember;  // None for a scope.
  std::vector<Box> boxes;       // Each open box is followed by those in it.
  std::vector<Link> links;
  bool truncated = false;
};

// As ScopeChoice in structure.proto.
struct ScopeChoice {
  std::string scope;
  std::string graph;
  std::vector<std::string> open;
  std::string reveal;
  size_t fill = 0;
  bool fold = false;                         // Only for an outline.
  std::function<bool(MemberId)> stands_out;  // What `fold` must leave in view; may be null.
};

// Takes time for the boxes, and for the edges between members of the open groups and of those above the scope.
absl::StatusOr<View> ViewScope(const Hierarchy& tree, const ScopeChoice& choice);

// The node, and what lies up to `depth` edges before or after it, nearest first.
View ViewNeighborhood(const Hierarchy& tree, NodeId center, uint32_t depth);

// Every node and port in the view, however deep in closed groups: graph by graph, in file order.
std::vector<MemberId> LeavesOf(const Hierarchy& tree, const View& view);

}  // namespace oplens
