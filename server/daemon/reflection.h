#pragma once

#include "server/service/dispatcher.h"

namespace oplens {

// The standard reflection service, as one more method. gRPC's own cannot be made to check credentials on a connection
// without TLS.
Method ReflectionMethod();

}  // namespace oplens
