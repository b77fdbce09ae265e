#pragma once

#include "oplens/v1/tensor.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status GetTensor(Call& call, const v1::GetTensorRequest& request, v1::GetTensorResponse& reply);

}  // namespace oplens::handlers
