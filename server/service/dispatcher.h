#pragma once

#include <grpcpp/server_context.h>

#include "server/handlers/call.h"
#include "server/service/inspector_service.h"

namespace oplens {

// Does for every call what no handler should: admission, cancellation, answering afresh when a file changes midway,
// turning errors into gRPC's, and reporting the call.
class Dispatcher {
 public:
  using Handler = absl::FunctionRef<absl::Status(Call&)>;
  struct Method {
    string_view name;
    Access access;
  };

  Dispatcher(Resources& resources, Hooks hooks) : resources_(resources), hooks_(std::move(hooks)) {}

  // `reply` is null for a stream, whose handler cannot be run twice.
  grpc::Status Serve(grpc::ServerContext& context, Method method, google::protobuf::Message* reply, Handler handler);

 private:
  absl::Status Run(grpc::ServerContext& context, google::protobuf::Message* reply, Handler handler,
                   std::string& subject);

  Resources& resources_;
  const Hooks hooks_;
};

}  // namespace oplens
