#pragma once

#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status CheckSupport(Call& call, const v1::CheckSupportRequest& request, v1::CheckSupportResponse& reply);
absl::Status CompareBackends(Call& call, const v1::CompareBackendsRequest& request, v1::CompareBackendsResponse& reply);
absl::Status CheckOpSupport(Call& call, const v1::CheckOpSupportRequest& request, v1::CheckOpSupportResponse& reply);
absl::Status ListBackends(Call& call, const v1::ListBackendsRequest& request, v1::ListBackendsResponse& reply);
absl::Status ListRules(Call& call, const v1::ListRulesRequest& request, v1::ListRulesResponse& reply);

}  // namespace oplens::handlers
