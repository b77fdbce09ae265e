#include "core/structure/hierarchy_builder.h"

#include "core/ir/bodies.h"

namespace oplens {
namespace {

// A run of more members than the first is cut into ranges of 50, 500 or 5,000, whichever gives few enough.
constexpr size_t kLongestRun = 100;
constexpr size_t kLongestRunWithAuxiliary = 700;
constexpr size_t kShortestRange = 50;
constexpr size_t kMostRanges = 20;

// Ranges do not mix ports, graphs and the rest, so that a long model's inputs and outputs stay in sight.
MemberKind SectionOf(MemberKind kind) { return kind == MemberKind::kScope ? MemberKind::kNode : kind; }

}  // namespace

void HierarchyBuilder::Build() {
  AddPorts();
  PlaceByName();
  PlaceUnnamed();
  ListMembers();
  DropLoneScopes();
  if (tree_.is_outline()) TakeFingerprints();
  CutIntoRanges();
  BucketEdges();
}

void HierarchyBuilder::AddPorts() {
  const auto add = [&](ValueId value, GraphId graph, MemberKind kind) {
    tree_.ports_.push_back({value, graph, kind});
    return MemberId(model_.node_count() + tree_.ports_.size() - 1);
  };
  for (const GraphId graph : model_.graphs()) {
    for (const ValueId value : model_[model_[graph].inputs]) {
      if (value == kNoValue || model_[value].constant != kNoConstant || tree_.SourceOf(value) != kNoMember) continue;
      tree_.inputs_[value] = add(value, graph, MemberKind::kInput);
    }
    for (const ValueId value : model_[model_[graph].outputs]) {
      if (value != kNoValue) tree_.outputs_[value].push_back(add(value, graph, MemberKind::kOutput));
    }
  }
  tree_.first_group_ = model_.node_count() + tree_.ports_.size();
  tree_.parents_.reserve(tree_.first_group_ + model_.node_count());  // Pages that no group uses are never touched.
  tree_.parents_.resize(tree_.first_group_, kNoMember);
}

MemberId HierarchyBuilder::FindOrAdd(MemberId holder, const Hierarchy::Group& wanted) {
  const auto matches = [&](MemberId id) { return group(id).key == wanted.key; };
  return tree_.by_key_.FindOrAdd(tree_.by_key_.Hash(wanted.key), matches, [&] {
    const MemberId added{tree_.first_group_ + tree_.groups_.Add(wanted)};
    tree_.parents_.push_back(holder);
    if (holder != kNoMember) group(added).depth = group(holder).depth + 1;
    return added;
  });
}

MemberId HierarchyBuilder::AddScopes(MemberId top, ScopePath path) {
  MemberId scope = top;
  ForEachStep(path, [&](string_view step, string_view so_far) {
    scope = FindOrAdd(scope, {.key = ChildKey(group(scope).key, step), .path = so_far, .graph = group(top).graph});
  });
  return scope;
}

void HierarchyBuilder::PlaceByName() {
  tree_.scopes_ = std::make_shared<ScopeFinder>(original_.model ? *original_.model : model_);
  ScopeFinder& finder = *tree_.scopes_;
  for (const GraphId graph : model_.graphs()) {
    const bool is_main = graph == kMainGraph;
    const MemberId top =
        FindOrAdd(is_main ? kNoMember : tree_.root(),
                  {.key = GraphKey(graph), .graph = graph, .kind = is_main ? MemberKind::kModel : MemberKind::kGraph});
    tops_.push_back(top);
    string_view last_path;
    MemberId scope = top;
    for (const NodeId node : model_.nodes(graph)) {
      const NodeId named = original_.model ? original_.node_of(node) : node;
      const ScopePath path = finder.Find(named);
      if (path.separator == '.') {
        if (std::string name = finder.Respelled(named); !name.empty()) tree_.respelled_[node] = std::move(name);
      }
      if (std::exchange(last_path, path.text) != path.text) scope = AddScopes(top, path);
      if (scope != top) parent(MemberOf(node)) = scope;
    }
  }
  for (const MemberId port : IdRange<MemberId>(model_.node_count(), tree_.first_group_)) {
    parent(port) = tops_[Index(tree_.port(port).graph)];
  }
}

// Converters add nodes with no scope, such as the dequantizer of a weight. Left at the top they would swamp it and tie
// it in loops, so each that feeds other nodes joins the innermost scope that holds all of its neighbours.
void HierarchyBuilder::PlaceUnnamed() {
  std::vector<bool> is_unnamed(model_.node_count());
  for (const NodeId node : model_.nodes()) is_unnamed[Index(node)] = parent(MemberOf(node)) == kNoMember;
  if (std::ranges::find(is_unnamed, true) == is_unnamed.end()) return;

  for (const NodeId node : model_.nodes() | std::views::reverse) {
    const MemberId top = tops_[Index(model_[node].graph)];
    MemberId& home = parent(MemberOf(node));
    if (home == kNoMember) home = top;
    const auto is_beside = [&](MemberId other) {
      return tree_.is_node(other) && model_[NodeOf(other)].graph == model_[node].graph;
    };
    if (is_unnamed[Index(node)]) {
      tree_.ForEachEdgeInto(MemberOf(node), [&](const Edge& edge) {
        if (!is_beside(edge.source)) {
          home = top;
        } else if (!is_unnamed[Index(edge.source)]) {
          home = CommonGroup(home, parent(edge.source));
        }
      });
    }
    tree_.ForEachEdgeInto(MemberOf(node), [&](const Edge& edge) {
      if (!is_beside(edge.source) || !is_unnamed[Index(edge.source)]) return;
      MemberId& theirs = parent(edge.source);
      theirs = theirs == kNoMember ? home : CommonGroup(theirs, home);
    });
  }
}

MemberId HierarchyBuilder::CommonGroup(MemberId a, MemberId b) const {
  while (a != b) {
    if (tree_.group(a).depth < tree_.group(b).depth) std::swap(a, b);
    a = tree_.parent(a);
  }
  return a;
}

// Graph by graph: inputs, nodes, outputs.
template <typename Visit>
void HierarchyBuilder::ForEachLeaf(Visit visit) const {
  size_t port = 0;
  const auto visit_ports = [&](GraphId graph, MemberKind kind) {
    for (; port < tree_.ports_.size() && tree_.ports_[port].graph == graph && tree_.ports_[port].kind == kind; ++port) {
      visit(MemberId(model_.node_count() + port));
    }
  };
  for (const GraphId graph : model_.graphs()) {
    visit_ports(graph, MemberKind::kInput);
    for (const NodeId node : model_.nodes(graph)) visit(MemberOf(node));
    visit_ports(graph, MemberKind::kOutput);
  }
}

// A counting sort by parent, in which a group takes its place when it gets its first member.
void HierarchyBuilder::ListMembers() {
  for (const MemberId holder : tree_.parents_) {
    if (holder != kNoMember) ++group(holder).members.count;
  }
  uint32_t total = 0;
  for (uint32_t i = 0; i < tree_.group_count(); ++i) {
    Slice<MemberId>& members = tree_.groups_[i].members;
    members.first = std::exchange(total, total + members.count);
    members.count = 0;
  }
  tree_.members_.reserve(total + total / 16);  // With room for ranges.
  tree_.members_.resize(total);
  const auto place = [&](MemberId member) {
    for (bool is_new = true; is_new && member != tree_.root(); member = parent(member)) {
      Slice<MemberId>& members = group(parent(member)).members;
      is_new = members.count == 0;
      tree_.members_[members.first + members.count++] = member;
    }
  };
  ForEachLeaf(place);
  for (const MemberId top : tops_) {
    if (tree_.members(top).empty()) place(top);
  }
}

// A scope of one member would cost a click and show nothing. It stays behind, with no parent, for FindKey.
void HierarchyBuilder::DropLoneScopes() {
  for (const MemberId id : IdRange<MemberId>(tree_.first_group_, tree_.first_group_ + tree_.group_count())) {
    if (id != tree_.root() && parent(id) == kNoMember) continue;
    for (MemberId& member : std::span(tree_.members_).subspan(group(id).members.first, group(id).members.count)) {
      while (tree_.kind(member) == MemberKind::kScope && tree_.members(member).size() == 1) {
        parent(member) = kNoMember;
        member = tree_.members(member)[0];
      }
      parent(member) = id;
    }
  }
}

bool HierarchyBuilder::IsLong(std::span<const MemberId> run) const {
  if (run.size() <= kLongestRun) return false;
  if (!tree_.is_outline() || run.size() > kLongestRunWithAuxiliary) return true;
  return std::ranges::count_if(run, [&](MemberId member) { return !tree_.is_auxiliary(member); }) > int{kLongestRun};
}

// `part` is a part of `members_`. No step of a path starts with a slash and a dot, so with such a `step` no scope has
// the range's key.
MemberId HierarchyBuilder::AddRange(MemberId id, string_view step, std::span<const MemberId> part) {
  const auto first = static_cast<uint32_t>(part.data() - tree_.members_.data());
  const MemberId range = FindOrAdd(id, {.key = ChildKey(group(id).key, step),
                                        .path = group(id).path,
                                        .members = {first, static_cast<uint32_t>(part.size())},
                                        .graph = group(id).graph,
                                        .kind = MemberKind::kRange});
  for (const MemberId member : part) {
    parent(member) = range;
    if (tree_.is_outline()) group(range).main_nodes += tree_.main_nodes(member);
  }
  return range;
}

void HierarchyBuilder::SetMembers(MemberId id, std::span<const MemberId> level) {
  group(id).members = {static_cast<uint32_t>(tree_.members_.size()), static_cast<uint32_t>(level.size())};
  tree_.members_.insert(tree_.members_.end(), level.begin(), level.end());
}

// Appends to `level` the members of `run`, or ranges of them.
void HierarchyBuilder::AddRanges(MemberId id, std::span<const MemberId> run, std::vector<MemberId>& level) {
  if (!IsLong(run)) {
    level.insert(level.end(), run.begin(), run.end());
    return;
  }
  size_t length = kShortestRange;
  while (length * kMostRanges < run.size()) length *= 10;
  for (size_t start = 0; start < run.size(); start += length) {
    const std::span<const MemberId> part = run.subspan(start, std::min(length, run.size() - start));
    level.push_back(AddRange(id, absl::StrCat("/.", level.size()), part));
  }
}

void HierarchyBuilder::CutIntoRanges() {
  tree_.top_down_.reserve(tree_.group_count() + tree_.members_.size() / 16);
  tree_.top_down_.push_back(tree_.root());
  for (size_t next = 0; next < tree_.top_down_.size(); ++next) {
    const MemberId id = tree_.top_down_[next];
    if (tree_.is_outline() && tree_.kind(id) != MemberKind::kRange) {
      Gather(id);
      GatherPorts(id);
    }
    if (std::span<const MemberId> rest = tree_.members(id); IsLong(rest)) {
      std::vector<MemberId> level;
      while (!rest.empty()) {
        const auto differs = [&](MemberId member) {
          return SectionOf(tree_.kind(tree_.FirstOf(member))) != SectionOf(tree_.kind(tree_.FirstOf(rest[0])));
        };
        const size_t length = std::ranges::find_if(rest, differs) - rest.begin();
        AddRanges(id, rest.first(length), level);
        rest = rest.subspan(length);
      }
      SetMembers(id, level);
    }
    for (const MemberId member : tree_.members(id)) {
      if (!tree_.is_group(member)) continue;
      group(member).depth = group(id).depth + 1;
      tree_.top_down_.push_back(member);
    }
  }
}

template <typename Visit>
void HierarchyBuilder::ForEachEdge(Visit visit) const {
  ForEachLeaf([&](MemberId leaf) {
    tree_.ForEachEdgeInto(leaf, visit);
    if (model_.graph_count() == 1 || !tree_.is_node(leaf)) return;
    for (const GraphId body : BodiesOf(model_, NodeOf(leaf))) {
      if (body != kMainGraph) visit(Edge{leaf, tops_[Index(body)], kNoValue, EdgeKind::kCall});
    }
  });
}

// A counting sort by the innermost group that holds both ends.
void HierarchyBuilder::BucketEdges() {
  const auto bucket = [&](const Edge& edge) -> Slice<Edge>& {
    return group(CommonGroup(parent(edge.source), parent(edge.target))).edges;
  };
  ForEachEdge([&](const Edge& edge) { ++bucket(edge).count; });
  uint32_t total = 0;
  for (uint32_t i = 0; i < tree_.group_count(); ++i) {
    Slice<Edge>& edges = tree_.groups_[i].edges;
    edges.first = std::exchange(total, total + edges.count);
    edges.count = 0;
  }
  tree_.edges_.resize(total);
  ForEachEdge([&](const Edge& edge) {
    Slice<Edge>& edges = bucket(edge);
    tree_.edges_[edges.first + edges.count++] = edge;
  });
}

}  // namespace oplens
