#pragma once

#include "core/structure/totals.h"
#include "core/structure/view.h"
#include "oplens/v1/structure.pb.h"
#include "server/handlers/backend_choice.h"

namespace oplens {

// A model's hierarchy with its sums, for any reply that shows a part of it. Good until the call ends.
struct Structure {
  // The backend and the profile may both be empty.
  static absl::StatusOr<Structure> Open(Call& call, const LoadedModel& loaded, const std::string& backend,
                                        const v1::ProfileFile& profile);

  absl::StatusOr<View> Scope(const v1::ScopeChoice& choice, int32_t default_fill) const;
  // For a request with `node` and `depth`.
  template <typename Request>
  absl::StatusOr<View> Neighborhood(const Request& request) const {
    constexpr int32_t kDefaultDepth = 2;
    if (request.depth() < 0) return absl::InvalidArgumentError("the depth is negative");
    OPLENS_TRY(node, tree->model().FindNode(request.node()));
    return ViewNeighborhood(*tree, node, request.has_depth() ? request.depth() : kDefaultDepth);
  }

  std::shared_ptr<const Hierarchy> tree;
  std::shared_ptr<const Sizes> sizes;
  std::shared_ptr<const Verdicts> verdicts;  // These two are null without a backend.
  std::shared_ptr<const Tallies> tallies;
};

}  // namespace oplens
