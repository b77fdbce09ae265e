#pragma once

#include "oplens/v1/structure.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status ListScope(Call& call, const v1::ListScopeRequest& request, v1::ListScopeResponse& reply);
absl::Status GetNeighborhood(Call& call, const v1::GetNeighborhoodRequest& request, v1::GetNeighborhoodResponse& reply);
absl::Status GetValue(Call& call, const v1::GetValueRequest& request, v1::GetValueResponse& reply);

}  // namespace oplens::handlers
