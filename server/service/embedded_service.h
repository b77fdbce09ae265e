#pragma once

#include "server/models/model_cache.h"

namespace grpc {
class Channel;
class Server;
class Service;
}  // namespace grpc

namespace oplens {

// The service inside the caller's own process. It listens on no socket.
class EmbeddedService {
 public:
  explicit EmbeddedService(Locator locator = Locator::Anywhere());
  ~EmbeddedService();

  std::shared_ptr<grpc::Channel> Connect() const;
  const ModelCache& models() const { return models_; }

 private:
  ModelCache models_;
  std::unique_ptr<grpc::Service> service_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace oplens
