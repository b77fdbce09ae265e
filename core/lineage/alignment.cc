#include "core/lineage/alignment.h"

#include <absl/container/node_hash_map.h>

#include <queue>

#include "core/lineage/alignment_costs.h"
#include "core/lineage/module_labels.h"
#include "core/lineage/weight_summary.h"

namespace oplens::matching {
namespace {

// The ways from an old step to those after it, past steps that may have left no node of their own.
class Routes {
 public:
  struct Route {
    StepId end;
    Cost cost;        // Of skipping what lies between.
    uint32_t before;  // The route that this one extends, or kDirect.
  };
  static constexpr uint32_t kDirect = UINT32_MAX;

  explicit Routes(const Flow& flow) : flow_(flow) {}

  // The cheapest first. An end is listed once for each of its operands that can be reached.
  const std::vector<Route>& From(StepId start) {
    constexpr size_t kMostRoutes = 512;
    const auto [known, is_new] = routes_.try_emplace(start);
    std::vector<Route>& routes = known->second;
    if (!is_new) return routes;
    std::priority_queue<std::pair<Cost, uint32_t>, std::vector<std::pair<Cost, uint32_t>>, std::greater<>> open;
    absl::flat_hash_set<StepId> passed = {start};
    const auto extend = [&](StepId from, Cost cost, uint32_t before) {
      for (const StepId next : flow_.consumers(from)) {
        if (routes.size() == kMostRoutes) return;
        open.emplace(cost + SkipCost(flow_, next), routes.size());
        routes.push_back({next, cost, before});
      }
    };
    for (extend(start, 0, kDirect); !open.empty() && open.top().first < kBrokenEdge;) {
      const auto [cost, route] = open.top();
      open.pop();
      if (passed.insert(routes[route].end).second) extend(routes[route].end, cost, route);
    }
    return routes;
  }

 private:
  const Flow& flow_;
  absl::node_hash_map<StepId, std::vector<Route>> routes_;
};

// An old step that a new step may be a piece of.
struct Option {
  StepId old_step;
  Cost own = 0;      // The cost of assuming that.
  Cost earlier = 0;  // Also of explaining the steps before it. The least is 0.
  Cost later = 0;    // Of explaining the steps after it.
  Cost total() const { return earlier + later; }
};
using Options = std::vector<Option>;

// Belief propagation over the new model's edges, with one pass in each direction.
class Aligner {
 public:
  explicit Aligner(Matcher& matcher)
      : matcher_(matcher),
        old_(matcher.before.flow),
        new_(matcher.after.flow),
        labels_(old_, new_),
        routes_(old_),
        weights_(old_.model(), new_.model(), kMostWeightsCompared),
        options_(new_.size()),
        chosen_(new_.size(), kNoStep),
        is_wanted_(old_.size()) {
    for (const auto& [old_root, new_root] : matcher.RootPairs()) old_roots_[new_root] = old_root;
  }

  std::vector<PlaceLink> Run() {
    Propagate();
    NoteSureMatches();
    Propagate();
    for (const StepId step : new_.steps()) Choose(step);
    for (const StepId step : new_.steps()) LinkFused(step);
    return std::move(places_);
  }

 private:
  static constexpr uint64_t kMostWeightsCompared = 1 << 22;
  static constexpr size_t kMostOptions = 256;
  static constexpr size_t kMostOperands = 16;

  struct Edge {
    StepId from;
    ValueId value;
    uint32_t slot;  // Among the operands that are data.
  };

  void Propagate() {
    for (const StepId step : new_.steps()) FindOptions(step);
    for (const StepId step : new_.steps() | std::views::reverse) InformProducers(step);
  }

  // Those within `margin` of the least cost, which comes first.
  Options BestOptions(StepId step, Cost margin) const {
    Options best = options_[Index(step)];
    std::ranges::stable_sort(best, {}, &Option::total);
    const Cost most = best.empty() ? 0 : best[0].total() + margin;
    std::erase_if(best, [&](const Option& option) { return option.total() > most; });
    return best;
  }

  // Each source op is converted once. So once a new step clearly is the query's projection, the next pass gives that op
  // to no other step.
  void NoteSureMatches() {
    for (const StepId step : new_.steps()) {
      const Options best = BestOptions(step, 0);
      const bool is_sure = best.size() == 1 && !IsAdded(step) && best[0].own == 0 && !new_.kind(step).is_port();
      if (!is_sure) continue;
      const auto [match, is_new] = sure_matches_.try_emplace(best[0].old_step, step);
      if (!is_new) match->second = kNoStep;
    }
  }

  bool IsTakenByAnother(StepId old_step, StepId step) const {
    const auto match = sure_matches_.find(old_step);
    return match != sure_matches_.end() && match->second != step && match->second != kNoStep &&
           old_.kind(old_step).group == new_.kind(step).group;
  }

  std::vector<Edge> EdgesInto(StepId step) const {
    std::vector<Edge> edges;
    uint32_t slot = 0;
    for (const Operand& operand : new_.operands(step)) {
      if (operand.from == kNoStep) continue;
      const bool is_known = !options_[Index(operand.from)].empty() && operand.from < step;
      if (is_known && edges.size() < kMostOperands) edges.push_back({operand.from, operand.value, slot});
      slot += new_[operand.from].role == Role::kData;
    }
    return edges;
  }

  // A step that the source cannot explain, such as a quantizer, stays where its operand is and gets no link.
  bool IsAdded(StepId step) const {
    if (labels_.IsLabelled(step)) return !labels_.NamesKnownModule(step);
    return new_.kind(step).is_quantizer;
  }

  Cost OwnCost(StepId old_step, StepId step) const {
    if (IsAdded(step)) return 0;
    const Cost cost = PieceCost(old_, old_step, new_, step) + (IsTakenByAnother(old_step, step) ? 2 : 0);
    if (!labels_.IsLabelled(step)) return cost;
    const ModuleLabels::Fit fit = labels_.FitOf(old_step, step);
    return fit == ModuleLabels::Fit::kNone ? kImpossible : cost + (fit == ModuleLabels::Fit::kBelieved ? 0 : 2);
  }

  bool HasResultOfSize(StepId old_step, uint64_t size) const {
    const auto fits = [&](ValueId value) {
      const uint64_t its_size = ElementsIn(old_.model(), value);
      return size == 0 || its_size == 0 || its_size == size;
    };
    const NodeId node = old_[old_step].node;
    if (node == kNoNode) return fits(old_[old_step].result);
    const std::span<const ValueId> results = old_.model().outputs(node);
    return results.size() > kManyNeighbours || std::ranges::any_of(results, fits);
  }

  // Whether the route arrives at another operand of the old op than the edge does at the same new one.
  bool SwapsOperands(StepId from, StepId old_step, const Edge& edge, StepId step) const {
    if (new_[step].data_operands < 2 || old_[old_step].data_operands != new_[step].data_operands ||
        old_.kind(old_step).operation != new_.kind(step).operation || old_.is_wide(old_step)) {
      return false;
    }
    uint32_t slot = 0;
    for (const Operand& operand : old_.operands(old_step)) {
      if (operand.from != kNoStep && old_[operand.from].role == Role::kData && slot++ == edge.slot) {
        return operand.from != from;
      }
    }
    return false;
  }

  // Visits the old steps that `step` can be, given that the edge's producer is `start`, with the cost of that.
  template <typename Visit>
  void ForEachSuccessor(StepId start, const Edge& edge, StepId step, Visit visit) {
    matcher_.Poll();
    if (IsAdded(step)) return visit(start, 0);
    visit(start, StayCost(old_.kind(start), new_.kind(edge.from), new_.kind(step)));
    // Only the last piece of an op has a result that other ops read.
    const Cost unfinished = HasResultOfSize(start, ElementsIn(new_.model(), edge.value)) ? 0 : 3;
    const std::vector<Routes::Route>& routes = routes_.From(start);
    for (const Routes::Route& route : routes) {
      const StepId from = route.before == Routes::kDirect ? start : routes[route.before].end;
      visit(route.end, route.cost + unfinished + EntryCost(old_.kind(route.end), new_.kind(step)) +
                           SwapsOperands(from, route.end, edge, step));
    }
  }

  // Constants are folded at will, so an edge from one says little.
  Cost BrokenCost(const Edge& edge) const { return new_[edge.from].role == Role::kData ? kBrokenEdge : 3; }

  using Costs = absl::flat_hash_map<StepId, Cost>;

  // By old step: the least cost of all that comes before the edge, if `step` is that one.
  Costs Arrivals(const Edge& edge, StepId step) {
    Costs costs;
    for (const Option& option : options_[Index(edge.from)]) {
      ForEachSuccessor(option.old_step, edge, step, [&](StepId old_step, Cost cost) {
        Cost& least = costs.try_emplace(old_step, BrokenCost(edge)).first->second;
        least = std::min(least, option.earlier + cost);
      });
    }
    return costs;
  }

  Cost CostIn(const Costs& costs, StepId old_step, const Edge& edge) const {
    const auto found = costs.find(old_step);
    return found == costs.end() ? BrokenCost(edge) : found->second;
  }

  // Converters reorder inputs, so only sizes tell them apart.
  std::vector<StepId> InputsLike(StepId input) const {
    if (new_.model()[new_[input].result].graph != new_[new_[input].root].graph) return {};  // Of a branch or a loop.
    const auto root = old_roots_.find(new_[input].root);
    const std::vector<StepId>& inputs = old_[root == old_roots_.end() ? PartId{} : root->second].inputs;
    return inputs.size() <= 4 * kMostOptions ? inputs : std::vector<StepId>();
  }

  void FindOptions(StepId step) {
    if (new_[step].is_inlined || old_.roots().empty()) return;
    const std::vector<Edge> edges = EdgesInto(step);
    std::vector<Costs> arrivals;
    arrivals.reserve(edges.size());
    for (const Edge& edge : edges) arrivals.push_back(Arrivals(edge, step));

    Options& options = options_[Index(step)];
    options.clear();
    absl::flat_hash_set<StepId> seen;
    Cost least = kImpossible;
    const auto consider = [&](StepId old_step) {
      Option option{old_step, seen.insert(old_step).second ? OwnCost(old_step, step) : kImpossible};
      if (option.own >= kImpossible) return;
      option.earlier = option.own;
      for (size_t i = 0; i < edges.size(); ++i) option.earlier += CostIn(arrivals[i], old_step, edges[i]);
      least = std::min(least, option.earlier);
      options.push_back(option);
    };
    for (const Costs& costs : arrivals) {
      for (const auto& [old_step, cost] : costs) consider(old_step);
    }
    const bool has_data_edge =
        std::ranges::any_of(edges, [&](const Edge& edge) { return BrokenCost(edge) == kBrokenEdge; });
    if (new_.kind(step).family == Family::kInput) {
      std::ranges::for_each(InputsLike(step), consider);
    } else if (!has_data_edge || least + kBeam >= kBrokenEdge) {
      std::ranges::for_each(labels_.StepsNamedBy(step, 8 * kMostOptions), consider);
    }
    std::erase_if(options, [&](const Option& option) { return option.earlier > least + kBeam; });
    if (options.size() > kMostOptions)
      options.clear();  // Keeping only some of the tied options would make those look certain.
    std::ranges::sort(options, {}, &Option::old_step);
    for (Option& option : options) option.earlier -= least;
    PreferEqualWeights(step);
  }

  // As for the query and the key of an attention, where no label tells them apart.
  void PreferEqualWeights(StepId step) {
    Options& options = options_[Index(step)];
    if (!new_.kind(step).is_anchor() || new_[step].weights == kNoValue) return;
    const auto is_rival = [&](const Option& option) { return option.own == 0 && option.earlier <= 2; };
    if (std::ranges::count_if(options, is_rival) < 2) return;
    const auto is_equal = [&](const Option& option) {
      const Likeness likeness =
          is_rival(option) ? weights_.Compare(old_[option.old_step].weights, new_[step].weights) : Likeness::kUnknown;
      return likeness == Likeness::kEqual || likeness == Likeness::kClose;
    };
    if (std::ranges::count_if(options, is_equal) != 1) return;
    for (Option& option : options) option.earlier += is_equal(option) ? 0 : 4;
  }

  void InformProducers(StepId step) {
    const Options& options = options_[Index(step)];
    if (options.empty()) return;
    for (const Edge& edge : EdgesInto(step)) {
      // What each option costs apart from this edge.
      const Costs arrivals = Arrivals(edge, step);
      Costs rest;
      Cost least_rest = kImpossible;
      for (const Option& option : options) {
        least_rest =
            std::min(least_rest, rest[option.old_step] = option.total() - CostIn(arrivals, option.old_step, edge));
      }
      Options& earlier = options_[Index(edge.from)];
      std::vector<Cost> costs;
      for (const Option& option : earlier) {
        Cost least = least_rest + BrokenCost(edge);
        ForEachSuccessor(option.old_step, edge, step, [&](StepId old_step, Cost cost) {
          if (const auto found = rest.find(old_step); found != rest.end())
            least = std::min(least, cost + found->second);
        });
        costs.push_back(least);
      }
      const Cost least = std::ranges::min(costs);
      for (size_t i = 0; i < earlier.size(); ++i)
        earlier[i].later = std::min(earlier[i].later + costs[i] - least, 2 * kBrokenEdge);
    }
  }

  // For a step without a label: an unlikely piece, or a transpose between two ops, which may belong to either.
  bool IsGuess(StepId step, const Option& option) const {
    const OpKind& kind = new_.kind(step);
    if (option.own >= (kind.is_adapter() ? 2 : 4)) return true;
    const auto is_inside = [&](const Edge& edge) { return chosen_[Index(edge.from)] == option.old_step; };
    return kind.wraps_any_op && option.own > 0 && std::ranges::none_of(EdgesInto(step), is_inside);
  }

  void Choose(StepId step) {
    // Without a module name to confirm it, the best option must beat the next by a wider margin.
    const bool is_labelled = labels_.IsLabelled(step);
    const Options best = BestOptions(step, is_labelled || IsAdded(step) ? 0 : 1);
    if (best.empty()) return;
    const StepId first = best[0].old_step;
    if (best.size() == 1) chosen_[Index(step)] = first;
    if (IsAdded(step)) return;
    for (const Option& option : best) {
      // A transpose that may only wrap an op does not do that op's work.
      if (!new_.kind(step).wraps_any_op || old_.kind(option.old_step).is_adapter())
        is_wanted_[Index(option.old_step)] = true;
    }
    if (!is_labelled && IsGuess(step, best[0])) return;
    const Evidence evidence = is_labelled ? Evidence::kName : Evidence::kStructure;
    const bool is_credible = best[0].own < kFarFetched;
    if (best.size() == 1 && is_credible) return matcher_.Link(first, step, evidence);
    const auto all = [&](auto test) {
      return std::ranges::all_of(best, [&](const Option& option) { return (labels_.*test)(first, option.old_step); });
    };
    if (all(&ModuleLabels::HaveSameModule))
      places_.push_back({step, first, is_credible && all(&ModuleLabels::HaveSameLine), evidence});
  }

  // The old steps between two, in order, on the cheapest route.
  std::vector<StepId> Skipped(StepId start, StepId end) {
    const std::vector<Routes::Route>& routes = routes_.From(start);
    const auto last = std::ranges::find(routes, end, &Routes::Route::end);
    std::vector<StepId> skipped;
    if (start == end || last == routes.end()) return skipped;
    for (uint32_t at = last->before; at != Routes::kDirect; at = routes[at].before) skipped.push_back(routes[at].end);
    std::ranges::reverse(skipped);
    return skipped;
  }

  // The last computing piece of an old step: its convolution, not the transpose after that.
  StepId HostOf(StepId old_step) const {
    StepId host = kNoStep;
    matcher_.before.ForEachLink(old_step, [&](const MatchSide::Link& link) {
      const OpKind& kind = new_.kind(link.other);
      if (!kind.is_adapter() && !kind.is_port()) host = link.other;
    });
    return host;
  }

  // The old step that was chosen for it, or for what it only transposes.
  StepId PositionOf(StepId step) const {
    const bool is_passed =
        chosen_[Index(step)] == kNoStep && new_.kind(step).wraps_any_op && !new_.operands(step).empty();
    const StepId decided = is_passed ? new_.operands(step)[0].from : step;
    return decided == kNoStep ? kNoStep : chosen_[Index(decided)];
  }

  // A skipped batch norm or activation was fused into the step before it. The first ops of a pattern, such as GELU's
  // formula, were fused into the step after.
  void LinkFused(StepId step) {
    const auto is_named_by = [&](StepId old_step, StepId taker) {
      return labels_.FitOf(old_step, taker) != ModuleLabels::Fit::kNone;
    };
    if (chosen_[Index(step)] == kNoStep) return;
    for (const Edge& edge : EdgesInto(step)) {
      const StepId start = PositionOf(edge.from);
      if (start == kNoStep || new_[edge.from].role != Role::kData) continue;
      StepId host = HostOf(start);
      for (const StepId skipped : Skipped(start, chosen_[Index(step)])) {
        const OpKind& kind = old_.kind(skipped);
        // A linear layer can take in the reshape after it, and is then named after both.
        const bool is_named_reshape = kind.only_reshapes && host != kNoStep && new_.kind(host).is_anchor() &&
                                      is_named_by(skipped, host) && !labels_.HaveSameModule(skipped, start) &&
                                      HaveSameShape(old_, skipped, new_, host);
        if (is_named_reshape && !is_wanted_[Index(skipped)] && !matcher_.before.IsLinked(skipped)) {
          matcher_.Link(skipped, host, Evidence::kName);
        }
        if (kind.is_adapter()) continue;
        const bool follows = host != kNoStep && old_[skipped].data_operands == 1 &&
                             (kind.folds_into_producer || kind.fuses_as_activation) &&
                             (labels_.IsLabelled(host) && kind.family != Family::kNormalization
                                  ? is_named_by(skipped, host)
                                  : new_.kind(host).is_anchor() || kind.fuses_as_activation);
        if (!follows) host = kNoStep;
        if (is_wanted_[Index(skipped)] || matcher_.before.IsLinked(skipped)) continue;
        if (follows) {
          matcher_.Link(skipped, host, is_named_by(skipped, host) ? Evidence::kName : Evidence::kStructure);
        } else if (matcher_.after.IsLinked(step) && !new_.kind(step).is_adapter() && is_named_by(skipped, step)) {
          matcher_.Link(skipped, step, Evidence::kStructure);
        }
      }
    }
  }

  // Options that cost this much more than the best are dropped.
  static constexpr Cost kBeam = 10;

  Matcher& matcher_;
  const Flow &old_, &new_;
  const ModuleLabels labels_;
  Routes routes_;
  WeightComparer weights_;
  absl::flat_hash_map<PartId, PartId> old_roots_;
  std::vector<Options> options_;                      // By new step.
  std::vector<StepId> chosen_;                        // By new step, where one option is the best.
  std::vector<bool> is_wanted_;                       // By old step: whether it is among the best of some new step.
  absl::flat_hash_map<StepId, StepId> sure_matches_;  // By old step, from the first pass.
  std::vector<PlaceLink> places_;
};

}  // namespace

std::vector<PlaceLink> Align(Matcher& matcher) { return Aligner(matcher).Run(); }

}  // namespace oplens::matching
