#pragma once

#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_builder.h>

#include "server/service/dispatcher.h"

namespace oplens {

// A dispatcher's methods, for gRPC's synchronous server. Each running call has a thread, so a handler may block.
class GrpcService final : public grpc::Service {
 public:
  // The dispatcher must outlive the server.
  GrpcService(const Dispatcher& dispatcher, uint32_t most_calls);

  // Null if the server could not start. It must end before this object does.
  std::unique_ptr<grpc::Server> Start(grpc::ServerBuilder& builder);

 private:
  class GrpcStream;

  grpc::Status Serve(GrpcStream& stream);

  const Dispatcher& dispatcher_;
  Quota calls_;
};

}  // namespace oplens
