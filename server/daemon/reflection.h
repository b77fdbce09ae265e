#pragma once

#include "server/service/dispatcher.h"

namespace oplens {

// The standard reflection service, as a method for each of its versions. gRPC's own cannot be made to check credentials
// on a connection without TLS.
std::vector<Method> ReflectionMethods();

}  // namespace oplens
