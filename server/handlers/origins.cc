#include "oplens/v1/origins.pb.h"
#include "server/handlers/describe.h"
#include "server/handlers/handlers.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"
#include "server/handlers/versions.h"

namespace oplens::handlers {
namespace {

using Descent = Ancestry::Descent;

// Without source files, only the model's own origins tell where something went.
absl::StatusOr<Descent> FollowWithin(const Model& model, string_view name) {
  const OriginMatcher matcher(model, name);
  OPLENS_RETURN_IF_ERROR(matcher.CheckKnown());
  Descent descent;
  std::ranges::copy_if(model.nodes(), std::back_inserter(descent.nodes),
                       [&](NodeId node) { return matcher.Matches(node); });
  return descent;
}

void DescribeFits(const Ancestry& ancestry, Repeated<v1::SourceFit>& out) {
  for (const Ancestry::Generation& generation : ancestry.generations()) {
    v1::SourceFit& fit = *out.Add();
    fit.set_node_count(static_cast<int32_t>(generation.lineage->node_count()));
    fit.set_linked_count(static_cast<int32_t>(generation.lineage->linked_count()));
    fit.set_mismatch(generation.lineage->mismatch());
  }
}

size_t DescribeLost(const Provenance& provenance, const Descent::Lost& lost, v1::LostNode& out) {
  provenance.Describe(lost.generation, lost.node, *out.mutable_node());
  out.set_fate(lost.fate == Fate::kRemoved  ? v1::FATE_REMOVED
               : lost.fate == Fate::kFolded ? v1::FATE_FOLDED
                                            : v1::FATE_UNKNOWN);
  return FitInReply(out);
}

}  // namespace

absl::Status ListOrigins(Call& call, const v1::ListOriginsRequest& request, v1::ListOriginsResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model(), request.input_shapes()));
  const Model& model = loaded->model();
  Slice<Node> candidates{0, model.node_count()};
  if (!request.node().empty()) {
    OPLENS_TRY(node, model.FindNode(request.node()));
    candidates = {Index(node), 1};
  }
  OPLENS_TRY(provenance, Provenance::Open(call, *loaded, request.sources()));
  const Ancestry* ancestry = provenance.ancestry();
  if (ancestry && request.page_token().empty()) DescribeFits(*ancestry, *reply.mutable_sources());
  std::shared_ptr<const Descent> descent;
  if (!request.of().empty()) {
    OPLENS_TRY(found, loaded->Derived<Descent>(
                          absl::StrCat(provenance.cache_key(), "of ", request.of()), call.interrupt(), [&] {
                            return ancestry ? ancestry->Follow(request.of()) : FollowWithin(model, request.of());
                          }));
    descent = found;
  }
  v1::NodeOrigins out;
  const auto add = [&](uint32_t offset) {
    if (offset >= candidates.count)
      return DescribeLost(provenance, descent->lost[offset - candidates.count], *reply.add_lost());
    const NodeId node{candidates.first + offset};
    if (descent && !std::ranges::binary_search(descent->nodes, node)) return kSkipped;
    Identify(model, node, out);
    provenance.Describe(node, *out.mutable_origins());
    return MoveToList(out, call);
  };
  return FillPage({request, CombineVersions(provenance.version(), loaded->version())},
                  candidates.count + (descent ? descent->lost.size() : 0), add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
