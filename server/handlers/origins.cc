#include "server/handlers/origins.h"

#include "core/origins/node_origins.h"
#include "server/handlers/describe.h"
#include "server/handlers/paging.h"
#include "server/handlers/provenance.h"

namespace oplens::handlers {

absl::Status ListOrigins(Call& call, const v1::ListOriginsRequest& request, v1::ListOriginsResponse& reply) {
  OPLENS_TRY(loaded, call.Open(request.model()));
  const Model& model = loaded->model();
  Slice<Node> candidates{0, model.node_count()};
  if (!request.node().empty()) {
    OPLENS_TRY(node, model.FindNode(request.node()));
    candidates = {Index(node), 1};
  }
  std::shared_ptr<const OriginMatcher> matcher;
  if (!request.of().empty()) {
    OPLENS_TRY(made,
               loaded->Derived<OriginMatcher>(request.of(), call.interrupt(), [&]() -> absl::StatusOr<OriginMatcher> {
                 OriginMatcher wanted(model, request.of());
                 OPLENS_RETURN_IF_ERROR(wanted.CheckKnown());
                 return wanted;
               }));
    matcher = made;
  }
  const auto add = [&](uint32_t offset) {
    const NodeId node{candidates.first + offset};
    if (matcher && !matcher->Matches(node)) return kSkipped;
    v1::NodeOrigins& out = *reply.add_nodes();
    Identify(model, node, out);
    Provenance(model).Describe(node, *out.mutable_origins());
    return FitInReply(out);
  };
  return FillPage({request, loaded->version()}, candidates.count, add, *reply.mutable_next_page_token());
}

}  // namespace oplens::handlers
