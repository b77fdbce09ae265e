#pragma once

#include "server/service/dispatcher.h"

namespace oplens {

// The methods of `oplens.v1.InspectorService`.
std::vector<Method> InspectorMethods();

}  // namespace oplens
