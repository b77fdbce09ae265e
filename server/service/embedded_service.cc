#include "server/service/embedded_service.h"

#include "server/service/call_loop.h"
#include "server/service/inspector_methods.h"

namespace oplens {

EmbeddedService::EmbeddedService(Locator locator) : resources_(std::move(locator)) {
  constexpr uint32_t kMostCalls = 512;
  grpc::ServerBuilder builder;
  loop_ = std::make_unique<CallLoop>(builder, kMostCalls,
                                     std::bind_front(&Dispatcher::Serve, Dispatcher(resources_, InspectorMethods())));
}

EmbeddedService::~EmbeddedService() = default;

std::shared_ptr<grpc::Channel> EmbeddedService::Connect() const { return loop_->server()->InProcessChannel({}); }

}  // namespace oplens
