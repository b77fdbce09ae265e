#pragma once

#include "oplens/v1/picture.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

absl::Status ExportModel(Call& call, const v1::ExportModelRequest& request, v1::ExportModelResponse& reply);

}  // namespace oplens::handlers
