#pragma once

#include "oplens/v1/model.pb.h"
#include "oplens/v1/node.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status GetNode(Call& call, const v1::GetNodeRequest& request, v1::Node& reply);
absl::Status ListNodes(Call& call, const v1::ListNodesRequest& request, v1::ListNodesResponse& reply);
absl::Status DumpModel(Call& call, const v1::DumpModelRequest& request, v1::DumpModelResponse& reply);

}  // namespace oplens::handlers
