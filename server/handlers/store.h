#pragma once

#include "oplens/v1/store.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

// `receive` returns false at the end of the stream, or once the client has gone.
absl::Status UploadModel(Call& call, absl::FunctionRef<bool(v1::UploadModelRequest&)> receive,
                         v1::UploadModelResponse& reply);
absl::Status ResolveModel(Call& call, const v1::ResolveModelRequest& request, v1::ResolveModelResponse& reply);
absl::Status NameModel(Call& call, const v1::NameModelRequest& request, v1::NameModelResponse& reply);
absl::Status ListModels(Call& call, const v1::ListModelsRequest& request, v1::ListModelsResponse& reply);
absl::Status DeleteModel(Call& call, const v1::DeleteModelRequest& request, v1::DeleteModelResponse& reply);

}  // namespace oplens::handlers
