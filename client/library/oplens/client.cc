#include "oplens/client.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

namespace oplens {

Client Client::Connect(const std::string& address, ClientOptions options) {
  return Client(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()), options);
}

Client::Client(const std::shared_ptr<grpc::Channel>& channel, ClientOptions options)
    : stub_(v1::InspectorService::NewStub(channel)), options_(options) {}

absl::Status Client::Invoke(absl::FunctionRef<grpc::Status(grpc::ClientContext&)> call) const {
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + options_.timeout);
  const grpc::Status status = call(context);
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace oplens
