#include "core/layers/layers.h"

#include <numeric>

#include "core/base/hash_index.h"
#include "core/cost/activations.h"
#include "core/cost/parameters.h"
#include "core/ir/bodies.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/layers/layer_names.h"

namespace oplens {
namespace {

class LayerCounter {
 public:
  LayerCounter(const Model& model, const LayerQuery& query, std::vector<Layer>& layers)
      : model_(model),
        names_(model, query.ancestry, query.depth),
        macs_(model),
        weights_(model, macs_.rules()),
        enters_calls_(RunsOnDemand(model)),
        by_node_(query.by_node),
        layers_(layers),
        layer_of_(model.node_count(), kNone),
        budget_(kVisitsPerNode * model.node_count()) {
    for (const TypeId type : IdRange<TypeId>(0, model.type_count())) type_bytes_.emplace_back(DenseBytes(model, type));
  }

  void Count(const EntryPoint& entry) {
    const std::vector<NodeId> nodes = NodesThatRun(model_, macs_.rules(), entry.graph, entry.outputs);
    CountRun(nodes, 0);
    ForEachWeights(model_, macs_.rules(), nodes,
                   [&](const Weights& weights) { LayerOf(UserOf(weights.reader)).parameters += weights.parameters; });
  }

  Layer& LayerOf(NodeId node) {
    uint32_t& position = layer_of_[Index(node)];
    if (position == kNone) {
      position = by_node_ ? Find(model_.Address(node)) : Find(names_.Of(node));
      if (layers_[position].node_count++ == 0) layers_[position].node = node;
    }
    return layers_[position];
  }

 private:
  static constexpr uint32_t kNone = UINT32_MAX;
  static constexpr uint64_t kVisitsPerNode = 64;  // A function is visited once for each call.
  static constexpr uint32_t kDeepestCall = 64;

  uint32_t Find(string_view name) {
    if (latest_ != kNone && layers_[latest_].name == name) return latest_;  // A layer's nodes are mostly neighbours.
    const auto next = static_cast<uint32_t>(layers_.size());
    latest_ = by_name_.FindOrAdd(
        by_name_.Hash(name), [&](uint32_t it) { return layers_[it].name == name; }, [&] { return next; });
    if (latest_ == next) layers_.push_back({std::string(name)});
    return latest_;
  }

  // A SavedModel's layers are inside the functions that it calls. Elsewhere a call is named for its layer.
  GraphId BodyToEnter(NodeId node, uint32_t depth) {
    if (!enters_calls_ || macs_.rules()[node].runs != Runs::kOnce || !macs_.RunsOnce(node)) return kNoGraph;
    const std::vector<GraphId> bodies = BodiesOf(model_, node);
    if (bodies.size() != 1 || depth == kDeepestCall || budget_ <= model_[bodies[0]].nodes.count) return kNoGraph;
    budget_ -= model_[bodies[0]].nodes.count + 1;
    return bodies[0];
  }

  void CountRun(std::span<const NodeId> nodes, uint32_t depth) {
    for (const NodeId node : nodes) {
      weights_.Visit(node);
      if (const GraphId body = BodyToEnter(node, depth); body != kNoGraph) {
        weights_.Enter(node, body);
        CountRun(NodesThatRun(model_, macs_.rules(), body), depth + 1);
        continue;
      }
      const Formula macs = macs_.Of({&node, 1});
      Amount bytes;
      for (const ValueId output : model_.outputs(node)) {
        const bool is_computed = weights_.IsActivation(output) && !(enters_calls_ && IsUnread(output));
        if (is_computed) bytes += type_bytes_[Index(model_[output].type)];
      }
      if (macs == 0 && bytes == Amount(0)) continue;  // Constants and the like would only add empty layers.
      Layer& layer = LayerOf(node);
      if (layer.macs == 0 && macs != 0) layer.node = node;
      layer.macs += macs;
      layer.activation_bytes += bytes;
    }
  }

  // Weights belong to the layer that computes with them, rather than to a node that only fetches or dequantizes them.
  NodeId UserOf(NodeId reader) const {
    constexpr int kMostConversions = 8;
    for (int step = 0; step < kMostConversions && model_[reader].outputs.count > 0; ++step) {
      const ValueId result = model_.outputs(reader).front();
      if (result == kNoValue || weights_.IsActivation(result) || model_.topology().consumers(result).empty()) break;
      reader = model_.topology().consumers(result).front();
    }
    return reader;
  }

  bool IsUnread(ValueId value) const {
    return model_.topology().consumers(value).empty() && !model_.topology().is_graph_output(value);
  }

  const Model& model_;
  LayerNames names_;
  MacCounter macs_;
  WeightTracker weights_;
  const bool enters_calls_;
  const bool by_node_;
  std::vector<Layer>& layers_;
  std::vector<uint32_t> layer_of_;  // By node.
  std::vector<Amount> type_bytes_;
  HashIndex<uint32_t> by_name_;
  uint32_t latest_ = kNone;
  uint64_t budget_;
};

void ChargeTime(const Model& model, std::span<const TimedKernel> kernels, LayerCounter& counter,
                LayerRanking& ranking) {
  const std::vector<KernelPlace> places = PlaceKernels(model, kernels);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const TimedKernel& kernel = kernels[i];
    if (places[i].is_repeated) continue;
    ranking.microseconds += kernel.microseconds;
    if (places[i].is_by_order) ranking.microseconds_by_order += kernel.microseconds;
    if (places[i].node == kNoNode) {
      ranking.unplaced.push_back(kernel);
      continue;
    }
    constexpr size_t kMostProviders = 8;
    Layer& layer = counter.LayerOf(places[i].node);
    layer.microseconds += kernel.microseconds;
    const bool is_new = !kernel.provider.empty() && std::ranges::count(layer.providers, kernel.provider) == 0;
    if (is_new && layer.providers.size() < kMostProviders) layer.providers.push_back(kernel.provider);
  }
  std::ranges::stable_sort(ranking.unplaced, std::greater(), &TimedKernel::microseconds);
}

absl::StatusOr<size_t> FindEntryPoint(std::span<const EntryPoint> entries, string_view signature) {
  if (signature.empty()) return 0;
  std::vector<string_view> names;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (entries[i].signature && names.emplace_back(entries[i].signature->name) == signature) return i;
  }
  return absl::NotFoundError(
      absl::StrCat("the model has no signature \"", signature, "\"", DidYouMean(signature, names)));
}

}  // namespace

double LayerRanking::Weight(const Layer& layer) const {
  switch (by) {
    case RankBy::kMacs:
      return layer.macs.AtSizeOne();
    case RankBy::kParameters:
      return static_cast<double>(layer.parameters.least());
    case RankBy::kActivations:
      return static_cast<double>(layer.activation_bytes.least());
    default:
      return layer.microseconds;
  }
}

bool LayerRanking::IsKnown(const Layer& layer) const {
  const std::array known = {layer.macs.is_known(), layer.parameters.is_known(), layer.activation_bytes.is_known(),
                            true};
  return known[Index(by)];
}

absl::StatusOr<LayerRanking> LayerRanking::Of(const Model& model, const LayerQuery& query) {
  const std::vector<EntryPoint> entries = EntryPoints(model);
  OPLENS_TRY(position, FindEntryPoint(entries, query.signature));
  LayerRanking ranking{.by = query.by, .entry_point = position};
  LayerCounter counter(model, query, ranking.layers);
  counter.Count(entries[position]);
  ChargeTime(model, query.kernels, counter, ranking);

  std::vector<double> weights;
  weights.reserve(ranking.layers.size());
  for (const Layer& layer : ranking.layers) ranking.total_weight += weights.emplace_back(ranking.Weight(layer));
  if (query.by == RankBy::kTime) ranking.total_weight = ranking.microseconds;
  // What could not be counted may be anything, so it goes before what is known to be nothing.
  for (size_t i = 0; i < weights.size(); ++i) {
    if (!ranking.IsKnown(ranking.layers[i])) weights[i] += 0.5;
  }
  ranking.order.resize(weights.size());
  std::iota(ranking.order.begin(), ranking.order.end(), 0);
  std::ranges::stable_sort(ranking.order, std::greater(), [&](uint32_t layer) { return weights[layer]; });
  return ranking;
}

}  // namespace oplens
