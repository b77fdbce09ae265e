#pragma once

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <functional>

#include "server/models/model_cache.h"

namespace oplens {

// One finished call, for logs and metrics.
struct CallRecord {
  string_view method;
  string_view model;
  const absl::Status& status;
  std::chrono::nanoseconds duration;
};
using CallObserver = std::function<void(const CallRecord&)>;

// `oplens.v1.InspectorService`, to register with a gRPC server. `models` must outlive it.
std::unique_ptr<grpc::Service> MakeInspectorService(ModelCache& models, CallObserver observer = nullptr);

}  // namespace oplens
