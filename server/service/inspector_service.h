#pragma once

#include <grpcpp/impl/service_type.h>

#include <chrono>
#include <functional>

#include "server/models/resources.h"

namespace oplens {

enum class Access : uint8_t { kRead, kWrite };

// One finished call, for logs and metrics.
struct CallRecord {
  string_view method;
  string_view caller;
  string_view model;
  const absl::Status& status;
  std::chrono::nanoseconds duration;
};

// What a server adds around every call. Either may be empty.
struct Hooks {
  // An error refuses the call. Sets `caller` to a name that lasts as long as the call.
  std::function<absl::Status(const grpc::ServerContext&, Access, string_view& caller)> admit;
  std::function<void(const CallRecord&)> observe;
};

// `oplens.v1.InspectorService`, to register with a gRPC server. `resources` must outlive it.
std::unique_ptr<grpc::Service> MakeInspectorService(Resources& resources, Hooks hooks = {});

}  // namespace oplens
