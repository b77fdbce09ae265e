#pragma once

#include "server/models/backend_library.h"
#include "server/models/model_cache.h"

namespace oplens {

// What all calls to one service share.
struct Resources {
  explicit Resources(Locator locator, const Limits& limits = {})
      : models(std::move(locator), limits),
        uploads(limits.uploads, "uploads"),
        watches(limits.watches, "watches and loans"),
        stall_timeout(limits.stall_seconds) {}

  ModelCache models;
  BackendLibrary backends;
  Quota uploads;
  Quota watches;  // And loans, which last as long.
  std::atomic<uint64_t> lent_bytes = 0;
  const std::chrono::seconds stall_timeout;
  std::atomic<bool> stopping = false;  // Ends the calls that would never end by themselves.
};

}  // namespace oplens
