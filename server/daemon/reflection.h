#pragma once

#include "server/service/inspector_service.h"

namespace oplens {

// The standard reflection service, behind the hooks. gRPC's own cannot be made to check credentials on a connection
// without TLS.
std::unique_ptr<grpc::Service> MakeReflectionService(Resources& resources, Hooks hooks);

}  // namespace oplens
