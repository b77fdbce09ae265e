#pragma once

#include "oplens/v1/diff.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status DiffModels(Call& call, const v1::DiffModelsRequest& request, v1::DiffModelsResponse& reply);

}  // namespace oplens::handlers
