#pragma once

#include "oplens/v1/watch.pb.h"
#include "server/handlers/call.h"

namespace oplens::handlers {

// `send` returns false once the client has gone.
absl::Status WatchModel(Call& call, const v1::WatchModelRequest& request,
                        absl::FunctionRef<bool(const v1::WatchModelResponse&)> send);

}  // namespace oplens::handlers
