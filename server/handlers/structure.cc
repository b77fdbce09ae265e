#include "server/handlers/structure.h"

#include "core/ir/ir_text.h"
#include "core/ir/topology.h"
#include "core/picture/picture.h"
#include "core/search/node_filter.h"
#include "core/structure/labels.h"
#include "core/structure/value_index.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"

namespace oplens {

namespace {

absl::Status AddFileForm(Call& call, const v1::ListScopeRequest& subject, Structure& out) {
  const LoadedModel& loaded = *out.loaded;
  OPLENS_TRY(tree, HierarchyOf(call, loaded, subject.choice().outline()));
  OPLENS_TRY(costed, CostedModel::Open(call, subject, loaded));
  OPLENS_TRY(costs, costed.ByNode(call));
  OPLENS_TRY(sizes, loaded.Derived<Sizes>(out.key, call.interrupt(), [&] { return Sizes(*tree, costs); }));
  out.tree = tree;
  out.sizes = sizes;
  out.assumed_shapes = costed.AssumedText();
  return absl::OkStatus();
}

absl::Status AddRewrittenForm(Call& call, bool outline, Structure& out) {
  if (!out.verdicts) return absl::InvalidArgumentError("the rewritten graph needs a backend");
  struct RewrittenForm {
    std::shared_ptr<const Verdicts> verdicts;  // They own the graph.
    Hierarchy tree;
    Sizes sizes;
  };
  const auto make = [&] {
    const BackendRun& run = out.verdicts->report.first_run();
    Hierarchy tree(*run.placement().graph.model, outline,
                   {&out.loaded->model(), [&](NodeId node) { return run.rewriting().FileAnchor(node); }});
    Sizes sizes(tree, nullptr);
    return RewrittenForm{out.verdicts, std::move(tree), std::move(sizes)};
  };
  OPLENS_TRY(kept, DerivedFrom<RewrittenForm>(call, *out.loaded, *out.verdicts, make, out.key));
  out.verdicts = kept->verdicts;
  out.tree = {kept, &kept->tree};
  out.sizes = {kept, &kept->sizes};
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Hierarchy>> HierarchyOf(const Call& call, const LoadedModel& loaded,
                                                             bool outline) {
  return loaded.Derived<Hierarchy>(outline ? "outline" : "", call.interrupt(),
                                   [&] { return Hierarchy(loaded.model(), outline, {}); });
}

absl::StatusOr<Structure> Structure::OpenSubject(Call& call, v1::ListScopeRequest subject) {
  const v1::ScopeChoice& choice = subject.choice();
  if (!v1::GraphForm_IsValid(choice.form())) return absl::InvalidArgumentError("there is no such form of a graph");
  if (choice.fold() && !choice.outline()) return absl::InvalidArgumentError("only an outline can be folded");
  if (choice.form() == v1::GRAPH_FORM_BASELINE) {
    if (subject.baseline().empty()) return absl::InvalidArgumentError("the request names no baseline");
    subject.set_model(subject.baseline());
    subject.clear_input_shapes();
  }
  const bool is_rewritten = choice.form() == v1::GRAPH_FORM_REWRITTEN;
  OPLENS_TRY(loaded, call.Open(subject.model(), subject.input_shapes()));
  Structure out{loaded, absl::StrCat(choice.outline() ? "outline " : "", is_rewritten ? "rewritten " : "")};
  if (!subject.backend().empty() || subject.profile().ByteSizeLong() > 0) {
    OPLENS_TRY(chosen, ChooseBackend(call, subject.backend(), subject.profile()));
    OPLENS_TRY(verdicts, is_rewritten ? JudgeForGraph(call, *loaded, chosen) : Judge(call, *loaded, chosen));
    out.verdicts = verdicts;
  }
  OPLENS_RETURN_IF_ERROR(is_rewritten ? AddRewrittenForm(call, choice.outline(), out)
                                      : AddFileForm(call, subject, out));
  if (!out.verdicts) return out;
  const auto tally = [&] { return (is_rewritten ? TallyRewritten : TallyFile)(*out.tree, out.verdicts->report); };
  OPLENS_TRY(tallies, DerivedFrom<Tallies>(call, *loaded, *out.verdicts, tally, out.key));
  out.tallies = tallies;
  return out;
}

absl::StatusOr<View> Structure::Scope(const v1::ScopeChoice& choice, int32_t default_fill,
                                      std::function<bool(MemberId)> stands_out) const {
  if (choice.fill() < 0) return absl::InvalidArgumentError("the fill is negative");
  return ViewScope(*tree, {.scope = choice.scope(),
                           .graph = choice.graph(),
                           .open = {choice.open().begin(), choice.open().end()},
                           .reveal = choice.reveal(),
                           .fill = static_cast<size_t>(choice.has_fill() ? choice.fill() : default_fill),
                           .fold = choice.fold(),
                           .stands_out = std::move(stands_out)});
}

}  // namespace oplens

namespace oplens::handlers {
namespace {

// With a view's own limits, this keeps a reply under 4 MB.
void SetShortText(std::string* field, string_view bytes) {
  constexpr size_t kMostBytes = 160;
  *field = Abridge(ToUtf8(Abridge(bytes, kMostBytes)), kMostBytes);
}

constexpr size_t kLongestInView = 200;
constexpr size_t kLongestInPath = 2000;

void DropLongFormulas(size_t longest, v1::Member& member) {
  v1::Cost& cost = *member.mutable_totals()->mutable_cost();
  if (cost.macs_formula().size() > longest) cost.clear_macs_formula();
  if (cost.macs_at_least().size() > longest) cost.clear_macs_at_least();
}

void DescribeTotals(const Structure& structure, MemberId member, v1::Totals& out) {
  const auto [nodes, cost] = structure.sizes->Of(*structure.tree, member);
  out.set_node_count(static_cast<int32_t>(nodes));
  Describe(cost, *out.mutable_cost());
  if (cost.macs != 0) out.mutable_cost()->set_assumed_shapes(structure.assumed_shapes);
  if (!structure.tallies) return;
  const Tally tally = (*structure.tallies)[member];
  out.set_unsupported_count(static_cast<int32_t>(tally.unsupported));
  out.set_unknown_count(static_cast<int32_t>(tally.unknown));
  if (tally.partition != kNoPartition) out.set_partition(static_cast<int32_t>(tally.partition));
}

// The API's enums are the core's, after an UNSPECIFIED.
static_assert(Index(MemberKind::kRange) + 1 == v1::MemberKind_MAX && Index(EdgeKind::kCall) + 1 == v1::EdgeKind_MAX);

void DescribeMember(const Structure& structure, MemberId member, string_view label, v1::Member& out) {
  const Hierarchy& tree = *structure.tree;
  const Model& model = tree.model();
  out.set_id(tree.Id(member));
  out.set_kind(static_cast<v1::MemberKind>(Index(tree.kind(member)) + 1));
  SetShortText(out.mutable_label(), label);
  SetShortText(out.mutable_name(), NameOf(tree, member));
  if (tree.is_node(member)) SetShortText(out.mutable_op(), model[model.op(NodeOf(member)).name]);
  if (const ValueId value = ValueOf(tree, member); value != kNoValue) {
    SetShortText(out.mutable_type(), TypeText(model, model[value].type));
  }
  if (tree.is_group(member)) out.set_repeats(static_cast<int32_t>(tree.group(member).repeats));
  DescribeTotals(structure, member, *out.mutable_totals());
}

template <typename Reply>
void DescribeView(const Structure& structure, const View& view, Reply& reply) {
  const Hierarchy& tree = *structure.tree;
  const Model& model = tree.model();
  for (const View::Box& box : view.boxes) {
    v1::Member& out = *reply.add_members();
    DescribeMember(structure, box.member, LabelOf(tree, view, box), out);
    DropLongFormulas(kLongestInView, out);
    if (box.parent != View::kTop) out.set_parent(reply.members(box.parent).id());
    out.set_open(box.is_open);
    out.set_outside(box.is_outside);
  }
  for (const View::Link& link : view.links) {
    v1::Edge& out = *reply.add_edges();
    out.set_source(reply.members(link.source).id());
    out.set_target(reply.members(link.target).id());
    out.set_kind(static_cast<v1::EdgeKind>(Index(link.kind) + 1));
    out.set_count(static_cast<int32_t>(link.count));
    if (link.value == kNoValue) continue;
    SetShortText(out.mutable_value(), model[model[link.value].name]);
    SetShortText(out.mutable_type(), TypeText(model, model[link.value].type));
  }
  reply.set_truncated(view.truncated);
}

void AddNeighbor(const Model& model, NodeId node, Repeated<v1::Neighbor>& list) {
  constexpr int kMostListed = 1000;
  if (list.size() == kMostListed) return;
  v1::Neighbor& out = *list.Add();
  Identify(model, node, out);
  for (std::string* text : {out.mutable_op(), out.mutable_name()}) SetShortText(text, *text);
}

void DescribeCallers(const Hierarchy& tree, MemberId graph, v1::ListScopeResponse& reply) {
  for (MemberId group = graph; group != kNoMember; group = tree.parent(group)) {
    for (const Edge& edge : tree.edges(group)) {
      if (edge.target == graph) AddNeighbor(tree.model(), NodeOf(edge.source), *reply.mutable_callers());
    }
  }
}

absl::Status DescribeRewritten(Call& call, const Structure& structure, NodeId node, v1::ListScopeResponse& reply) {
  constexpr size_t kLongestSummary = 4000;
  structure.verdicts->report.first_run().rewriting().ForEachSource(
      node, [&](NodeId source) { AddNeighbor(structure.loaded->model(), source, *reply.mutable_file_nodes()); });
  using SymbolsAndOwner =
      std::pair<std::shared_ptr<const Hierarchy>, SymbolTable>;  // The hierarchy keeps its graph alive.
  const auto make = [&] { return SymbolsAndOwner(structure.tree, SymbolTable(structure.tree->model())); };
  OPLENS_TRY(kept, DerivedFrom<SymbolsAndOwner>(call, *structure.loaded, *structure.verdicts, make));
  reply.set_summary(ToUtf8(Abridge(SummaryLine(kept->second, node), kLongestSummary)));
  return absl::OkStatus();
}

// What shows a value in a picture.
MemberId MemberShowing(const Hierarchy& tree, ValueId value) {
  if (!tree.OutputsOf(value).empty()) return tree.OutputsOf(value)[0];
  const std::span<const NodeId> consumers = tree.model().topology().consumers(value);
  return tree.SourceOf(value) != kNoMember || consumers.empty() ? tree.SourceOf(value) : MemberOf(consumers[0]);
}

}  // namespace

absl::Status ListScope(Call& call, const v1::ListScopeRequest& request, v1::ListScopeResponse& reply) {
  OPLENS_TRY(structure, Structure::Open(call, request));
  const Paint paint{structure.tallies};
  OPLENS_TRY(view, structure.Scope(request.choice(), 0, [&](MemberId member) { return paint.StandsOut(member); }));
  DescribeView(structure, view, reply);
  const Hierarchy& tree = *structure.tree;
  for (MemberId member = view.scope; member != kNoMember; member = tree.parent(member)) {
    DescribeMember(structure, member, LabelOf(tree, member, tree.parent(member)), *reply.add_path());
    DropLongFormulas(kLongestInPath, *reply.mutable_path()->rbegin());
  }
  std::reverse(reply.mutable_path()->pointer_begin(), reply.mutable_path()->pointer_end());
  if (tree.kind(view.scope) == MemberKind::kGraph) DescribeCallers(tree, view.scope, reply);
  const bool is_rewritten_node = tree.is_node(view.scope) && request.choice().form() == v1::GRAPH_FORM_REWRITTEN;
  return is_rewritten_node ? DescribeRewritten(call, structure, NodeOf(view.scope), reply) : absl::OkStatus();
}

absl::Status GetNeighborhood(Call& call, const v1::GetNeighborhoodRequest& request,
                             v1::GetNeighborhoodResponse& reply) {
  OPLENS_TRY(structure, Structure::Open(call, request));
  OPLENS_TRY(view, structure.Neighborhood(request));
  DescribeView(structure, view, reply);
  return absl::OkStatus();
}

absl::Status GetValue(Call& call, const v1::GetValueRequest& request, v1::GetValueResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  std::optional<GraphId> graph;
  if (!request.graph().empty()) {
    OPLENS_TRY(found, FindGraph(model, request.graph()));
    graph = found;
  }
  OPLENS_TRY(index, loaded->Derived<ValueIndex>("", call.interrupt(), [&] { return ValueIndex(model); }));
  OPLENS_TRY(value, index->Find(request.value(), graph));
  Describe(model, value, Detail::kInList, *reply.mutable_value());
  reply.set_graph(static_cast<int32_t>(model[value].graph));
  if (model[value].producer != kNoNode) Identify(model, model[value].producer, *reply.mutable_producer());
  reply.set_graph_input(model.topology().is_graph_input(value));
  reply.set_graph_output(model.topology().is_graph_output(value));
  OPLENS_TRY(tree, HierarchyOf(call, *loaded, false));
  if (const MemberId member = MemberShowing(*tree, value); member != kNoMember) reply.set_member(tree->Id(member));
  const std::span<const NodeId> consumers = model.topology().consumers(value);
  const auto add = [&](uint32_t position) {
    v1::Neighbor& out = *reply.add_consumers();
    Identify(model, consumers[position], out);
    return out.ByteSizeLong();
  };
  OPLENS_RETURN_IF_ERROR(
      FillPage({request, loaded->version()}, consumers.size(), add, *reply.mutable_next_page_token()));
  FitInReply(reply);
  return absl::OkStatus();
}

}  // namespace oplens::handlers
