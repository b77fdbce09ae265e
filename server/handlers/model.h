#pragma once

#include "oplens/v1/model.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status GetModel(Call& call, const v1::GetModelRequest& request, v1::Model& reply);
absl::Status ListGraphs(Call& call, const v1::ListGraphsRequest& request, v1::ListGraphsResponse& reply);

}  // namespace oplens::handlers
