#pragma once

#include "oplens/v1/origins.pb.h"
#include "server/handlers/call.h"

namespace oplens {

// Where a model's nodes came from, for any reply that gives origins. Good until the call ends.
class Provenance {
 public:
  // As far as the model's own file tells.
  explicit Provenance(const Model& model) : model_(&model) {}
  // Through the files that it was made from, oldest first, if there are any.
  static absl::StatusOr<Provenance> Open(Call& call, const LoadedModel& loaded, const Repeated<std::string>& sources);

  void Describe(NodeId node, Repeated<v1::Origin>& out) const;

 private:
  const Model* model_;
};

}  // namespace oplens
