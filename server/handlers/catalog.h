#pragma once

#include "oplens/v1/catalog.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status ListOps(Call& call, const v1::ListOpsRequest& request, v1::ListOpsResponse& reply);

}  // namespace oplens::handlers
