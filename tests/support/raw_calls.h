#pragma once

#include <grpcpp/create_channel.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include "grpc/health/v1/health.pb.h"

// Calls that the client library does not make.
namespace oplens::test {

// Sends one message to a method of any kind, and reads at most one back.
template <typename Request, typename Reply>
grpc::Status CallByPath(grpc::Channel& channel, const std::string& path, const std::string& token,
                        const Request& request, Reply& reply) {
  grpc::ClientContext context;
  if (!token.empty()) context.AddMetadata("authorization", "Bearer " + token);
  const grpc::internal::RpcMethod method(path.c_str(), grpc::internal::RpcMethod::BIDI_STREAMING);
  const std::unique_ptr<grpc::ClientReaderWriter<Request, Reply>> stream(
      grpc::internal::ClientReaderWriterFactory<Request, Reply>::Create(&channel, method, &context));
  stream->WriteLast(request, {});
  stream->Read(&reply);
  return stream->Finish();
}

// "SERVING", "NOT_SERVING", or the error.
inline std::string Health(grpc::Channel& channel) {
  using Reply = grpc::health::v1::HealthCheckResponse;
  Reply reply;
  const grpc::Status status =
      CallByPath(channel, "/grpc.health.v1.Health/Check", "", grpc::health::v1::HealthCheckRequest(), reply);
  return status.ok() ? Reply::ServingStatus_Name(reply.status()) : status.error_message();
}

}  // namespace oplens::test
