#include "server/service/embedded_service.h"

#include <grpcpp/server.h>

#include "server/service/grpc_service.h"
#include "server/service/inspector_methods.h"

namespace oplens {

struct EmbeddedService::Running {
  static constexpr uint32_t kMostCalls = 512;

  explicit Running(Resources& resources) : dispatcher(resources, InspectorMethods()) {
    grpc::ServerBuilder builder;
    server = service.Start(builder);
  }

  const Dispatcher dispatcher;
  GrpcService service{dispatcher, kMostCalls};
  std::unique_ptr<grpc::Server> server;
};

EmbeddedService::EmbeddedService(Locator locator)
    : resources_(std::move(locator)), running_(std::make_unique<Running>(resources_)) {}

EmbeddedService::~EmbeddedService() { running_->server->Shutdown(std::chrono::system_clock::now()); }

std::shared_ptr<grpc::Channel> EmbeddedService::Connect() const { return running_->server->InProcessChannel({}); }

}  // namespace oplens
