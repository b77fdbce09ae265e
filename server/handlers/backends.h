#pragma once

#include "oplens/v1/support.pb.h"
#include "server/handlers/call.h"

// Questions about backends that involve no model.
namespace oplens {

void Describe(const Profile& profile, const Rule& rule, v1::Rule& out);

namespace handlers {

absl::Status CheckOpSupport(Call& call, const v1::CheckOpSupportRequest& request, v1::CheckOpSupportResponse& reply);
absl::Status ListBackends(Call& call, const v1::ListBackendsRequest& request, v1::ListBackendsResponse& reply);
absl::Status ListRules(Call& call, const v1::ListRulesRequest& request, v1::ListRulesResponse& reply);

}  // namespace handlers
}  // namespace oplens
