#include "server/handlers/layers.h"

#include <cmath>

#include "server/handlers/costs.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

// The API's figures are the core's measures, after an UNSPECIFIED.
static_assert(Index(RankBy::kTime) + 1 == v1::Figure_MAX);

absl::StatusOr<LayerRanking> Rank(const v1::ListLayersRequest& request, const Model& model, const Ancestry* ancestry,
                                  bool by_node = false) {
  if (request.depth() < 0 || request.top() < 0) return absl::InvalidArgumentError("depth and top cannot be negative");
  if (!v1::Figure_IsValid(request.by())) return absl::InvalidArgumentError("there is no such figure to rank by");
  std::vector<TimedKernel> kernels;
  for (const v1::KernelTime& kernel : request.kernels()) {
    if (!std::isfinite(kernel.microseconds()) || kernel.microseconds() < 0) {
      return absl::InvalidArgumentError("a kernel's time is negative or not a number");
    }
    kernels.push_back({kernel.name(), kernel.op(), kernel.node(), kernel.provider(), kernel.microseconds()});
  }
  const RankBy usual = kernels.empty() ? RankBy::kMacs : RankBy::kTime;
  const RankBy by = request.by() == v1::FIGURE_UNSPECIFIED ? usual : static_cast<RankBy>(request.by() - 1);
  if (by == RankBy::kTime && kernels.empty()) return absl::InvalidArgumentError("ranking by time needs a trace");
  return LayerRanking::Of(
      model, {by, static_cast<uint32_t>(request.depth()), request.signature(), ancestry, kernels, by_node});
}

void DescribeTime(const LayerRanking& ranking, v1::ListLayersResponse& out) {
  constexpr int kMostListed = 20;
  out.set_microseconds(ranking.microseconds);
  out.set_microseconds_by_order(ranking.microseconds_by_order);
  for (const TimedKernel& kernel : ranking.unplaced) {
    out.set_unplaced_microseconds(out.unplaced_microseconds() + kernel.microseconds);
    if (out.unplaced_size() == kMostListed) continue;
    v1::KernelTime& described = *out.add_unplaced();
    described.set_name(kernel.name);
    described.set_op(kernel.op);
    described.set_node(kernel.node);
    described.set_provider(kernel.provider);
    described.set_microseconds(kernel.microseconds);
  }
}

void DescribeLayer(const Model& model, const LayerRanking& ranking, const Layer& layer, v1::Layer& out) {
  SetText(out.mutable_name(), layer.name);
  DescribeFigures(layer.parameters, layer.macs, out);
  if (const auto bytes = layer.activation_bytes.value()) out.set_activation_bytes(static_cast<int64_t>(*bytes));
  if (ranking.total_weight > 0) out.set_share(ranking.Weight(layer) / ranking.total_weight);
  out.set_node_count(static_cast<int32_t>(layer.node_count));
  out.set_node(model.Address(layer.node));
  SetText(out.mutable_op(), model[model.op(layer.node).name]);
  out.set_microseconds(layer.microseconds);
  for (const std::string& provider : layer.providers) out.add_providers(provider);
}

}  // namespace

absl::StatusOr<LayerRanking> RankNodes(const v1::ListLayersRequest& request, const Model& model) {
  return Rank(request, model, nullptr, true);
}

absl::Status ListLayers(Call& call, const v1::ListLayersRequest& request, v1::ListLayersResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  OPLENS_TRY(costed, CostedModel::Open(call, request, *loaded));
  const Model& model = costed.model();
  v1::ListLayersRequest question = request;
  question.clear_page_size();
  question.clear_page_token();
  OPLENS_TRY(ranking,
             loaded->Derived<LayerRanking>(provenance.cache_key() + question.SerializeAsString(), call.interrupt(),
                                           [&] { return Rank(request, model, provenance.ancestry()); }));
  const auto count = static_cast<int32_t>(ranking->layers.size());
  if (request.page_token().empty()) {
    OPLENS_TRY(cost, costed.Totals(call));
    Describe(model, cost->runs[ranking->entry_point], *reply.mutable_cost());
    reply.mutable_cost()->set_assumed_shapes(costed.AssumedText());
    if (const Signature* signature = cost->runs[ranking->entry_point].signature; signature && cost->runs.size() > 1) {
      SetText(reply.mutable_cost()->mutable_signature(), signature->name);
    }
    reply.set_layer_count(count);
    DescribeTime(*ranking, reply);
    FitInReply(reply, kHeaderBytes);
  }
  v1::Layer out;
  const auto add = [&](uint32_t rank) {
    DescribeLayer(model, *ranking, ranking->layers[ranking->order[rank]], out);
    return MoveToList(out, call);
  };
  return FillPage({request, CombineVersions(provenance.version(), loaded->version())},
                  request.top() > 0 ? std::min(request.top(), count) : count, add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
