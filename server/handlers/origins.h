#pragma once

#include "oplens/v1/origins.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status ListOrigins(Call& call, const v1::ListOriginsRequest& request, v1::ListOriginsResponse& reply);

}  // namespace oplens::handlers
