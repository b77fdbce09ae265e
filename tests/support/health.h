#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/rpc_method.h>

#include "grpc/health/v1/health.pb.h"

namespace oplens::test {

// Calls the standard health service. Link `oplens_health_proto` to use it.
inline bool IsServing(const std::shared_ptr<grpc::Channel>& channel) {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + std::chrono::minutes(1));
  grpc::health::v1::HealthCheckResponse health;
  const grpc::internal::RpcMethod check("/grpc.health.v1.Health/Check", grpc::internal::RpcMethod::NORMAL_RPC);
  return grpc::internal::BlockingUnaryCall(channel.get(), check, &context, grpc::health::v1::HealthCheckRequest(),
                                           &health)
             .ok() &&
         health.status() == health.SERVING;
}

}  // namespace oplens::test
