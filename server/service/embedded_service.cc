#include "server/service/embedded_service.h"

#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include "server/service/inspector_service.h"

namespace oplens {

EmbeddedService::EmbeddedService(Locator locator)
    : resources_(std::move(locator)),
      service_(MakeInspectorService(resources_)),
      server_(grpc::ServerBuilder().RegisterService(service_.get()).BuildAndStart()) {}

EmbeddedService::~EmbeddedService() = default;

std::shared_ptr<grpc::Channel> EmbeddedService::Connect() const { return server_->InProcessChannel({}); }

}  // namespace oplens
