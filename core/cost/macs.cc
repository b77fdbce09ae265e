#include "core/cost/macs.h"

#include "core/cost/einsum.h"
#include "core/ir/bodies.h"

namespace oplens {
namespace {

constexpr uint32_t kDeepestCall = 64;

// What a node that runs one of these graphs costs for certain.
Formula Cheapest(std::span<const Formula> branches) {
  if (std::ranges::count(branches, branches.front()) == std::ssize(branches)) return branches.front();
  uint64_t least = INT64_MAX;
  for (const Formula& branch : branches) least = std::min(least, branch.amount().least());
  return Formula(static_cast<int64_t>(least)).AsLowerBound();
}

// Whether two nodes of one op have operands of the same types, and share their attributes.
bool AreAlike(const Model& model, NodeId a, NodeId b) {
  const auto same_type = [&](ValueId x, ValueId y) {
    return x == kNoValue || y == kNoValue ? x == y : model[x].type == model[y].type;
  };
  const Slice<Attribute> mine = model[a].attributes, theirs = model[b].attributes;
  return mine.count == theirs.count && (mine.count == 0 || mine.first == theirs.first) &&
         std::ranges::equal(model.inputs(a), model.inputs(b), same_type) &&
         std::ranges::equal(model.outputs(a), model.outputs(b), same_type);
}

}  // namespace

MacCounter::MacCounter(const Model& model)
    : model_(model),
      rules_(model),
      sizes_(model),
      under_flow_(FindNodesUnderEdgeFlow(model, rules_)),
      graphs_(model.graph_count()),
      precedents_(model.op_count()) {}

Counted MacCounter::Own(NodeId node) {
  const CostRule& rule = rules_[node];
  if (rule.is_free) return {};
  if (model_[node].gap != kEmptyString || !rule.knows_macs()) return {Formula::Unknown()};
  Precedent& precedent = precedents_[Index(model_[node].op)];
  if (precedent.node != kNoNode && AreAlike(model_, node, precedent.node)) return {precedent.macs};
  Counted own = rule.is_einsum ? EinsumMacs(model_, node, sizes_) : rule.macs->Of(model_, node, sizes_);
  if (own.count.is_known()) precedent = {node, own.count};
  return own;
}

Formula MacCounter::Of(NodeId node, uint32_t depth) {
  Formula macs = Own(node).count;
  const Runs runs = rules_[node].runs;
  if (model_.graph_count() == 1 && !rules_[node].needs_graphs) return macs;
  std::vector<Formula> bodies;
  for (const GraphId graph : BodiesOf(model_, node)) bodies.push_back(Of(graph, depth + 1));
  // The graphs that it names may be missing from the file.
  if (rules_[node].needs_graphs && (bodies.empty() || model_[node].gap != kEmptyString)) return Formula::Unknown();
  if (runs == Runs::kOneOfThem) return macs += Cheapest(bodies);
  // How often a loop runs is not known, which matters unless it does no multiplying.
  for (const Formula& body : bodies) macs += runs == Runs::kOnce || body == 0 ? body : Formula::Unknown();
  return macs;
}

Formula MacCounter::Of(std::span<const NodeId> nodes, uint32_t depth) {
  Formula sum;
  for (const NodeId node : nodes) {
    if (rules_[node].is_free && !rules_[node].needs_graphs && model_.graph_count() == 1) continue;
    const Formula macs = Of(node, depth);
    if (RunsOnce(node)) {
      sum += macs;
    } else if (macs != 0) {
      sum = sum.AsLowerBound();
    }
  }
  return sum;
}

Formula MacCounter::Of(GraphId graph, uint32_t depth) {
  if (depth > kDeepestCall) return Formula::Unknown();
  std::optional<Formula>& total = graphs_[Index(graph)];
  if (total) return *total;
  total = Formula::Unknown();  // What a graph that calls itself finds.
  return *(total = Of(NodesThatRun(model_, rules_, graph), depth));
}

void MacCounter::FindObstacles(std::span<const NodeId> nodes, uint32_t depth, std::vector<bool>& searched,
                               std::vector<Obstacle>& found) {
  using enum Obstacle::Kind;
  for (const NodeId node : nodes) {
    const Formula macs = Of(node, depth);
    if (macs == 0 || (macs.is_known() && RunsOnce(node))) continue;
    const std::vector<GraphId> bodies = BodiesOf(model_, node);
    if (!RunsOnce(node)) {
      found.push_back({kUnderFlow, node});
    } else if (const Counted own = Own(node); !own.count.is_known() || bodies.empty()) {
      found.push_back({own.shapeless == kNoValue ? kNoRule : kShape, node, own.shapeless});
    } else if (rules_[node].runs != Runs::kOnce) {
      found.push_back({kRunsGraphs, node});
    } else if (!searched[Index(bodies.front())] && depth < kDeepestCall) {
      searched[Index(bodies.front())] = true;
      FindObstacles(NodesThatRun(model_, rules_, bodies.front()), depth + 1, searched, found);
    }
    if (found.empty()) found.push_back({kTooLarge, node});
  }
}

std::vector<Obstacle> MacCounter::Obstacles(std::span<const NodeId> nodes) {
  std::vector<bool> searched(model_.graph_count());
  std::vector<Obstacle> found;
  FindObstacles(nodes, 0, searched, found);
  return found;
}

}  // namespace oplens
