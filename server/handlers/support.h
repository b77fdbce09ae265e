#pragma once

#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status CheckSupport(Call& call, const v1::CheckSupportRequest& request, v1::CheckSupportResponse& reply);
absl::Status CompareBackends(Call& call, const v1::CompareBackendsRequest& request, v1::CompareBackendsResponse& reply);

}  // namespace oplens::handlers
