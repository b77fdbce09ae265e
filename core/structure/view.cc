#include "core/structure/view.h"

#include <absl/container/flat_hash_set.h>

#include <queue>

#include "core/ir/bodies.h"
#include "core/ir/topology.h"
#include "core/search/node_filter.h"

namespace oplens {
namespace {

using Members = absl::flat_hash_set<MemberId>;

// Adds boxes and links to a view, each once, and keeps it within its limits.
class ViewWriter {
 public:
  explicit ViewWriter(View& view) : view_(view) {}

  std::optional<uint32_t> Find(MemberId member) const {
    const auto found = boxes_.find(member);
    return found == boxes_.end() ? std::nullopt : std::optional(found->second);
  }

  std::optional<uint32_t> Add(const View::Box& box, size_t limit = View::kMostBoxes) {
    return Place(boxes_, box.member, view_.boxes, box, limit);
  }

  std::optional<uint32_t> Link(uint32_t source, uint32_t target, const Edge& edge) {
    const std::optional<uint32_t> link = Place(links_, std::tuple(source, target, edge.kind), view_.links,
                                               View::Link{source, target, edge.kind, edge.value}, View::kMostLinks);
    if (link) ++view_.links[*link].count;
    return link;
  }

 private:
  template <typename Key, typename Item>
  std::optional<uint32_t> Place(absl::flat_hash_map<Key, uint32_t>& index, const Key& key, std::vector<Item>& items,
                                const Item& item, size_t limit) {
    if (const auto found = index.find(key); found != index.end()) return found->second;
    if (items.size() >= limit) {
      view_.truncated = true;
      return std::nullopt;
    }
    items.push_back(item);
    return index[key] = items.size() - 1;
  }

  View& view_;
  absl::flat_hash_map<MemberId, uint32_t> boxes_;
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, EdgeKind>, uint32_t> links_;
};

absl::StatusOr<MemberId> FindScope(const Hierarchy& tree, const ScopeChoice& choice) {
  const Model& model = tree.model();
  std::optional<GraphId> only;
  if (!choice.graph.empty()) {
    OPLENS_TRY(graph, FindGraph(model, choice.graph));
    only = graph;
  }
  if (const MemberId found = tree.FindId(choice.scope); found != kNoMember) return found;
  for (const GraphId graph : model.graphs()) {
    if (graph != only.value_or(graph)) continue;
    if (const MemberId found = tree.FindPath(graph, choice.scope); found != kNoMember) return found;
  }
  std::vector<string_view> paths;
  for (const MemberId group : tree.top_down()) paths.push_back(tree.group(group).path);
  return absl::NotFoundError(absl::StrCat("no scope \"", choice.scope, "\"", DidYouMean(choice.scope, paths)));
}

// The member to reveal, and the groups around it.
absl::StatusOr<Members> FindRevealed(const Hierarchy& tree, const std::string& reveal) {
  Members revealed;
  if (reveal.empty()) return revealed;
  MemberId member = tree.FindId(reveal);
  if (member == kNoMember) {
    OPLENS_TRY(node, tree.model().FindNode(reveal));
    member = MemberOf(node);
  }
  for (; member != kNoMember; member = tree.parent(member)) revealed.insert(member);
  return revealed;
}

// Says which members a view leaves out.
class Folding {
 public:
  Folding(const Hierarchy& tree, const ScopeChoice& choice, MemberId scope, Members revealed)
      : tree_(tree),
        choice_(choice),
        is_on_(choice.fold && tree.is_group(scope) && !tree.is_auxiliary(scope) &&
               (tree.kind(scope) == MemberKind::kGraph || !IsGraph(scope))),
        kept_(std::move(revealed)) {
    for (const std::string& id : choice.open) {
      if (const MemberId member = tree.FindId(id); member != kNoMember && IsGraph(member)) kept_.insert(member);
    }
  }

  bool Hides(MemberId member) const {
    if (!is_on_) return false;
    const bool folds = tree_.is_auxiliary(member) ? !(choice_.stands_out && choice_.stands_out(member))
                                                  : tree_.is_group(member) && IsGraph(member);
    return folds && !kept_.contains(member);
  }

  std::vector<MemberId> Shown(MemberId group) const {
    std::vector<MemberId> shown;
    std::ranges::remove_copy_if(tree_.members(group), std::back_inserter(shown),
                                [&](MemberId it) { return Hides(it); });
    return shown;
  }

  // Keeps the graphs that are run by a node in one of these groups.
  void KeepCalled(const Members& open) {
    if (!is_on_) return;
    for (const MemberId group : open) {
      for (const MemberId member : tree_.members(group)) {
        if (!tree_.is_node(member)) continue;
        for (const GraphId body : BodiesOf(tree_.model(), NodeOf(member))) {
          for (MemberId it = tree_.FindPath(body, ""); it != kNoMember; it = tree_.parent(it)) kept_.insert(it);
        }
      }
    }
  }

 private:
  // Or a range of graphs.
  bool IsGraph(MemberId member) const { return tree_.kind(tree_.FirstOf(member)) == MemberKind::kGraph; }

  const Hierarchy& tree_;
  const ScopeChoice& choice_;
  bool is_on_;
  Members kept_;
};

// Opens the groups that hold much of the scope, the largest first, but no block of a repeat. Inputs and outputs do not
// count against `fill`.
void AddLargest(const Hierarchy& tree, const Folding& folding, MemberId scope, size_t fill, Members& wanted) {
  std::priority_queue<std::pair<uint32_t, MemberId>> closed;
  const auto boxes_in = [&](MemberId group) {
    const auto is_box = [&](MemberId member) { return tree.is_node(member) || tree.is_group(member); };
    return static_cast<size_t>(std::ranges::count_if(folding.Shown(group), is_box));
  };
  uint64_t total = 0;
  for (const MemberId member : folding.Shown(scope)) total += tree.main_nodes(member);
  const bool all_fits = total <= fill;
  const auto offer_members = [&](MemberId group) {
    for (const MemberId member : folding.Shown(group)) {
      const bool is_offered = all_fits || (tree.group(group).repeats == 0 && tree.kind(member) != MemberKind::kGraph);
      if (tree.is_group(member) && is_offered) closed.emplace(tree.main_nodes(member), member);
    }
  };
  offer_members(scope);
  for (size_t count = boxes_in(scope); fill > 0 && !closed.empty();) {
    const auto [nodes, group] = closed.top();
    closed.pop();
    const bool is_nearly_all = 5 * uint64_t{nodes} >= 4 * total && tree.group(group).repeats == 0;
    const size_t next_count = count - 1 + boxes_in(group);
    const bool is_much = (tree.group(group).repeats > 0 ? 4 : 2) * uint64_t{nodes} >= total;
    if (!all_fits && !is_nearly_all && !(is_much && next_count <= fill)) continue;
    count = next_count;
    wanted.insert(group);
    offer_members(group);
  }
}

// Opens whole levels, as long as that leaves no more closed boxes than `fill`. Other graphs would crowd out the
// scope's own, so they open only if everything does.
void AddFilling(const Hierarchy& tree, MemberId scope, size_t fill, Members& wanted) {
  const bool all_fits = tree.leaf_count() <= fill;
  size_t count = tree.members(scope).size();
  for (std::vector<MemberId> level = {scope}; !level.empty();) {
    std::vector<MemberId> groups;
    for (const MemberId holder : level) {
      for (const MemberId member : tree.members(holder)) {
        if (!tree.is_group(member) || (tree.kind(member) == MemberKind::kGraph && !all_fits)) continue;
        groups.push_back(member);
        count += tree.members(member).size() - 1;
      }
    }
    if (count > fill) return;
    wanted.insert(groups.begin(), groups.end());
    level = std::move(groups);
  }
}

// Those of the wanted groups that can be seen and that there is room for, outermost first.
Members ChooseOpen(const Hierarchy& tree, const Folding& folding, const Members& wanted, View& view) {
  std::vector<MemberId> open = {view.scope};
  size_t count = folding.Shown(view.scope).size();
  for (size_t next = 0; next < open.size(); ++next) {
    for (const MemberId member : folding.Shown(open[next])) {
      const size_t inside = tree.is_group(member) && wanted.contains(member) ? folding.Shown(member).size() : 0;
      if (inside == 0) continue;
      if (count + inside > View::kMostBoxes) {
        view.truncated = true;
        continue;
      }
      count += inside;
      open.push_back(member);
    }
  }
  return {open.begin(), open.end()};
}

// Recurses as deep as the hierarchy, which is limited.
void AddBoxes(const Folding& folding, const Members& open, MemberId group, uint32_t parent, ViewWriter& writer) {
  for (const MemberId member : folding.Shown(group)) {
    const std::optional<uint32_t> box = writer.Add({member, parent, open.contains(member)});
    if (box && open.contains(member)) AddBoxes(folding, open, member, *box, writer);
  }
}

void AddLinks(const Hierarchy& tree, const Folding& folding, View& view, ViewWriter& writer) {
  std::vector<MemberId> groups;  // Those whose edges may touch the view: the scope and above, then the open ones.
  for (MemberId group = view.scope; group != kNoMember; group = tree.parent(group)) {
    if (tree.is_group(group)) groups.push_back(group);
  }
  const Members above(groups.begin(), groups.end());
  for (const View::Box& box : view.boxes) {
    if (box.is_open) groups.push_back(box.member);
  }

  // What shows an edge's end: its box, or else the largest group around it that lies beside the scope.
  const auto shown = [&](MemberId member) -> View::Box {
    for (;; member = tree.parent(member)) {
      if (const std::optional<uint32_t> box = writer.Find(member)) return view.boxes[*box];
      if (above.contains(tree.parent(member))) return {.member = member, .is_outside = true};
    }
  };
  // Edges come in file order, so in a large model most run between the same two boxes as the one before.
  const auto are_one_box = [&](MemberId member, MemberId last, MemberId last_box) {
    return member == last || (last_box != last && tree.parent(member) == tree.parent(last));
  };
  const Edge* last = nullptr;
  View::Box from{}, to{};
  constexpr uint32_t kNoLink = UINT32_MAX;
  uint32_t link = kNoLink;
  for (const MemberId group : groups) {
    for (const Edge& edge : tree.edges(group)) {
      if (folding.Hides(edge.source) || folding.Hides(edge.target)) continue;
      const Edge* before = std::exchange(last, &edge);
      if (before && before->kind == edge.kind && are_one_box(edge.source, before->source, from.member) &&
          are_one_box(edge.target, before->target, to.member)) {
        if (link != kNoLink) ++view.links[link].count;
        continue;
      }
      from = shown(edge.source);
      to = shown(edge.target);
      link = kNoLink;
      if ((from.is_outside && to.is_outside) || above.contains(to.member)) continue;
      if (from.member == to.member && tree.is_group(to.member)) continue;
      if (folding.Hides(from.member) || folding.Hides(to.member)) continue;
      const std::optional<uint32_t> source = writer.Add(from);
      const std::optional<uint32_t> target = writer.Add(to);
      if (source && target) link = writer.Link(*source, *target, edge).value_or(kNoLink);
    }
  }
}

// Shows `visit` the members that a node or port feeds, until it returns false.
template <typename Visit>
void ForEachConsumer(const Hierarchy& tree, MemberId member, Visit visit) {
  if (!tree.is_node(member)) return;
  const Model& model = tree.model();
  for (const ValueId value : model.outputs(NodeOf(member))) {
    if (value == kNoValue) continue;
    for (const NodeId consumer : model.topology().consumers(value)) {
      if (!visit(MemberOf(consumer))) return;
    }
    for (const MemberId output : tree.OutputsOf(value)) visit(output);
  }
}

}  // namespace

absl::StatusOr<View> ViewScope(const Hierarchy& tree, const ScopeChoice& choice) {
  OPLENS_TRY(scope, FindScope(tree, choice));
  View view{.scope = scope};
  ViewWriter writer(view);
  OPLENS_TRY(revealed, FindRevealed(tree, choice.reveal));
  Members wanted;
  for (const MemberId member : revealed) wanted.insert(tree.parent(member));
  for (const std::string& id : choice.open) wanted.insert(tree.FindId(id));
  Folding folding(tree, choice, scope, std::move(revealed));
  if (tree.is_group(scope)) {
    const size_t fill = std::min(choice.fill, View::kMostBoxes);
    tree.is_outline() ? AddLargest(tree, folding, scope, fill, wanted) : AddFilling(tree, scope, fill, wanted);
    const Members open = ChooseOpen(tree, folding, wanted, view);
    folding.KeepCalled(open);
    AddBoxes(folding, open, scope, View::kTop, writer);
  } else {
    writer.Add({scope});
  }
  AddLinks(tree, folding, view, writer);
  return view;
}

View ViewNeighborhood(const Hierarchy& tree, NodeId center, uint32_t depth) {
  View view{.center = MemberOf(center)};
  ViewWriter writer(view);
  writer.Add({view.center});
  std::vector<MemberId> before = {view.center};
  std::vector<MemberId> after = before;
  const auto reach = [&](MemberId member, std::vector<MemberId>& front) {
    if (!writer.Find(member) && writer.Add({member}, View::kMostNeighbors)) front.push_back(member);
    return !view.truncated;
  };
  for (uint32_t step = 0; step < depth && !(before.empty() && after.empty()); ++step) {
    for (const MemberId member : std::exchange(before, {})) {
      tree.ForEachEdgeInto(member, [&](const Edge& edge) { reach(edge.source, before); });
    }
    for (const MemberId member : std::exchange(after, {})) {
      ForEachConsumer(tree, member, [&](MemberId consumer) { return reach(consumer, after); });
    }
  }
  for (uint32_t target = 0; target < view.boxes.size(); ++target) {
    tree.ForEachEdgeInto(view.boxes[target].member, [&](const Edge& edge) {
      if (const std::optional<uint32_t> source = writer.Find(edge.source)) writer.Link(*source, target, edge);
    });
  }
  return view;
}

std::vector<MemberId> LeavesOf(const Hierarchy& tree, const View& view) {
  std::vector<MemberId> pending;
  for (const View::Box& box : view.boxes) {
    if (!box.is_open && !box.is_outside) pending.push_back(box.member);
  }
  std::vector<std::pair<GraphId, MemberId>> leaves;
  while (!pending.empty()) {
    const MemberId member = pending.back();
    pending.pop_back();
    if (tree.is_group(member)) {
      std::ranges::copy(tree.members(member), std::back_inserter(pending));
    } else {
      leaves.emplace_back(tree.GraphOf(member), member);
    }
  }
  std::ranges::sort(leaves);
  const auto members = leaves | std::views::values;
  return {members.begin(), members.end()};
}

}  // namespace oplens
