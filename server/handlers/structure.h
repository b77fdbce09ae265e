#pragma once

#include "core/structure/totals.h"
#include "core/structure/view.h"
#include "oplens/v1/structure.pb.h"
#include "server/handlers/backend_choice.h"
#include "server/handlers/costs.h"

namespace oplens {

// A model's hierarchy with its sums, for any reply that shows a part of it. Good until the call ends.
struct Structure {
  // For a request with `model`, `input_shapes`, `backend` and `profile`. The last two may both be empty.
  template <typename Request>
  static absl::StatusOr<Structure> Open(Call& call, const Request& request) {
    v1::ListScopeRequest subject;
    subject.set_model(request.model());
    *subject.mutable_input_shapes() = request.input_shapes();
    subject.set_backend(request.backend());
    *subject.mutable_profile() = request.profile();
    if constexpr (requires { request.choice(); }) {
      *subject.mutable_choice() = request.choice();
      subject.set_baseline(request.baseline());
    }
    return OpenSubject(call, std::move(subject));
  }

  absl::StatusOr<View> Scope(const v1::ScopeChoice& choice, int32_t default_fill,
                             std::function<bool(MemberId)> stands_out) const;
  // For a request with `node` and `depth`.
  template <typename Request>
  absl::StatusOr<View> Neighborhood(const Request& request) const {
    constexpr int32_t kDefaultDepth = 2;
    if (request.depth() < 0) return absl::InvalidArgumentError("the depth is negative");
    OPLENS_TRY(node, tree->model().FindNode(request.node()));
    return ViewNeighborhood(*tree, node, request.has_depth() ? request.depth() : kDefaultDepth);
  }

  const LoadedModel* loaded = nullptr;  // The baseline, if that is the form.
  std::string key;                      // Tells the model's hierarchies apart, in what is cached for one.
  std::shared_ptr<const Hierarchy> tree;
  std::shared_ptr<const Sizes> sizes;
  std::string assumed_shapes;
  std::shared_ptr<const Verdicts> verdicts;  // These two are null without a backend.
  std::shared_ptr<const Tallies> tallies;

 private:
  static absl::StatusOr<Structure> OpenSubject(Call& call, v1::ListScopeRequest subject);
};

absl::StatusOr<std::shared_ptr<const Hierarchy>> HierarchyOf(const Call& call, const LoadedModel& loaded, bool outline);

}  // namespace oplens
