#include "core/support/rewrite/rewriting.h"

#include <numeric>

#include "core/support/rewrite/rewrite_kinds.h"

namespace oplens {
namespace {

void ApplyAll(Rewriter& rewriter, std::span<const Fault> faults, bool if_taken) {
  for (const Rewrite& rewrite : rewriter.graph().profile->rewrites) {
    const auto is_named = [&](const Fault& fault) { return std::ranges::count(rewrite.if_faults, fault.kind) > 0; };
    if (rewrite.if_taken != if_taken) continue;
    if (rewrite.if_shapes_given && !rewriter.model().metadata().has_given_shapes) continue;
    if (rewrite.if_faults.empty() || std::ranges::any_of(faults, is_named)) rewrite.kind->apply(rewriter, rewrite);
  }
}

// Whether no node's verdict depends on which other nodes the lowered graph has.
bool JudgesNodesApart(const Profile& profile) {
  const auto reaches_others = [](const Rule& rule) { return rule.placing || rule.takes_none; };
  return profile.partitioning == Partitioning::kNone && profile.rewrites.empty() && !profile.needs_bodies &&
         std::ranges::none_of(profile.rules, reaches_others);
}

}  // namespace

Rewriting::Rewriting(const JudgedGraph& file, std::span<const Fault> faults, absl::FunctionRef<bool(NodeId)> is_gone,
                     WorkMeter& meter, const Interrupt& interrupt)
    : file_(file) {
  const auto state_of = [&](NodeId node) { return is_gone(node) ? NodeState::kRefused : NodeState::kTaken; };
  Rewriter rewriter(file, false, state_of, meter, interrupt);
  ApplyAll(rewriter, faults, false);
  judged_ = std::move(rewriter).Finish();
  is_exempt_ = MarkFolds(judged_.graph, meter);
}

void Rewriting::Finish(std::span<const Fault> faults, const Rewriter::StateOf& state_of, bool may_sample,
                       WorkMeter& meter, const Interrupt& interrupt) {
  const Profile& profile = *file_.profile;
  // Ids of new ops are only good for one copy of the model, and a second try makes another.
  JudgedGraph input = judged_.graph;
  input.plans = std::make_shared<std::vector<OpPlan>>(*input.plans);
  Rewriter rewriter(input, judged_.copy != nullptr, state_of, meter, interrupt);
  ApplyAll(rewriter, faults, true);
  stand_ins_.clear();
  const auto is_exempt = [&](NodeId node) { return IsExempt(node); };
  // A question about one of the backend's own ops is about that op, as it is.
  const bool lowers = !file_.is_question || file_.model->dialect().name() != profile.lowers_to;
  if (lowers && !Lower(rewriter, is_exempt, may_sample && JudgesNodesApart(profile) ? &stand_ins_ : nullptr)) {
    return Finish(faults, state_of, false, meter, interrupt);
  }
  placed_ = std::move(rewriter).Finish();
  if (is_rewritten()) IndexPlaced();
}

// A counting sort of (source, placed node). Walking backwards while the ends count down leaves each run ascending.
void Rewriting::IndexPlaced() {
  const Model& model = *placed_.graph.model;
  starts_.assign(file_.model->node_count() + 1, 0);
  for (const NodeId placed : model.nodes()) ForEachSource(placed, [&](NodeId node) { ++starts_[Index(node)]; });
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  placed_nodes_.resize(starts_.back());
  for (const NodeId placed : model.nodes() | std::views::reverse) {
    ForEachSource(placed, [&](NodeId node) { placed_nodes_[--starts_[Index(node)]] = placed; });
  }
}

bool Rewriting::IsUnfinished(NodeId node) const {
  const StringId gap = (*placed_.graph.model)[node].gap;
  return gap == judged_.unfinished || gap == placed_.unfinished;
}

void Rewriting::ForEachSource(NodeId placed, absl::FunctionRef<void(NodeId)> visit) const {
  if (!is_rewritten()) return visit(placed);
  const Model& model = *placed_.graph.model;
  // The first origins are the file's nodes, one each.
  if (const uint32_t origin = Index(model[placed].origin); origin < file_.model->node_count())
    return visit(NodeId{origin});
  for (const SourceId source : model.origins().Sources(model[placed].origin)) visit(NodeId{model.origins()[source].id});
}

std::vector<NodeId> Rewriting::PlacedAs(NodeId node) const {
  if (!is_rewritten()) return {node};
  return {placed_nodes_.begin() + starts_[Index(node)], placed_nodes_.begin() + starts_[Index(node) + 1]};
}

std::vector<string_view> Rewriting::Becomes(NodeId node, bool is_taken) const {
  const Model& model = *placed_.graph.model;
  node = StandIn(node);
  std::vector<string_view> names;
  bool is_changed = false;
  for (const NodeId placed : PlacedAs(node)) {
    if (FileAnchor(placed) != node || model[placed].gap == placed_.tentative) continue;
    // One copy is enough of a node in a function that is called many times.
    if (model[placed].op == (*file_.model)[node].op && !is_changed && !names.empty()) break;
    const bool is_exempt = IsExempt(placed_.Anchor(placed));
    const std::vector<string_view> labels =
        is_taken && !is_exempt ? LabelsOf(placed_.graph, placed) : std::vector<string_view>();
    is_changed |= !labels.empty() || model[placed].op != (*file_.model)[node].op;
    if (labels.empty()) names.push_back(model[model.op(placed).name]);
    names.insert(names.end(), labels.begin(), labels.end());
  }
  if (!is_changed) names.clear();
  return names;
}

}  // namespace oplens
