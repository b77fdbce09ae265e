#pragma once

#include "oplens/v1/gate.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status CheckModel(Call& call, const v1::CheckModelRequest& request, v1::CheckModelResponse& reply);

}  // namespace oplens::handlers
