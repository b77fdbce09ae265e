#pragma once

#include "server/models/resources.h"

namespace grpc {
class Channel;
}

namespace oplens {

class CallLoop;

// The service inside the caller's own process. It listens on no socket.
class EmbeddedService {
 public:
  explicit EmbeddedService(Locator locator = Locator::Anywhere());
  ~EmbeddedService();

  std::shared_ptr<grpc::Channel> Connect() const;
  Resources& resources() { return resources_; }

 private:
  Resources resources_;
  std::unique_ptr<CallLoop> loop_;
};

}  // namespace oplens
