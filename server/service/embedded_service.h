#pragma once

#include "server/models/resources.h"

namespace grpc {
class Channel;
}

namespace oplens {

// The service inside the caller's own process. It listens on no socket.
class EmbeddedService {
 public:
  explicit EmbeddedService(Locator locator = Locator::Anywhere());
  // Cancels the calls that still run, and waits for them.
  ~EmbeddedService();

  std::shared_ptr<grpc::Channel> Connect() const;
  Resources& resources() { return resources_; }

 private:
  struct Running;

  Resources resources_;
  std::unique_ptr<Running> running_;
};

}  // namespace oplens
