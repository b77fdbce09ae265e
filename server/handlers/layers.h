#pragma once

#include "core/layers/layers.h"
#include "oplens/v1/layers.pb.h"

namespace oplens::handlers {

// As ListLayers ranks layers, with each node as a layer of its own.
absl::StatusOr<LayerRanking> RankNodes(const v1::ListLayersRequest& request, const Model& model);

}  // namespace oplens::handlers
