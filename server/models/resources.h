#pragma once

#include "server/models/backend_library.h"
#include "server/models/model_cache.h"

namespace oplens {

// What all calls to one service share.
struct Resources {
  explicit Resources(Locator locator) : models(std::move(locator)) {}

  ModelCache models;
  BackendLibrary backends;
};

}  // namespace oplens
