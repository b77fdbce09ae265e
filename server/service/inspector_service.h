#pragma once

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <functional>

#include "server/models/resources.h"

namespace oplens {

// One finished call, for logs and metrics.
struct CallRecord {
  string_view method;
  string_view model;
  const absl::Status& status;
  std::chrono::nanoseconds duration;
};
using CallObserver = std::function<void(const CallRecord&)>;

// `oplens.v1.InspectorService`, to register with a gRPC server. `resources` must outlive it.
std::unique_ptr<grpc::Service> MakeInspectorService(Resources& resources, CallObserver observer = nullptr);

}  // namespace oplens
