#pragma once

#include <grpcpp/server_context.h>

#include "server/handlers/call.h"
#include "server/service/inspector_service.h"

namespace oplens {

// Does for every call what no handler should: cancellation, answering afresh when a file changes midway, turning
// errors into gRPC's, and reporting the call.
class Dispatcher {
 public:
  using Handler = absl::FunctionRef<absl::Status(Call&)>;

  Dispatcher(Resources& resources, CallObserver observer) : resources_(resources), observer_(std::move(observer)) {}

  grpc::Status Serve(grpc::ServerContext& context, string_view method, google::protobuf::Message& reply,
                     Handler handler);

 private:
  Resources& resources_;
  CallObserver observer_;
};

}  // namespace oplens
