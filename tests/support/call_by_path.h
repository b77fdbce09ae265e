#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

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

}  // namespace oplens::test
