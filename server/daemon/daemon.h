#pragma once

#include "server/daemon/options.h"

namespace oplens {

// Serves until SIGTERM or SIGINT, then lets running calls finish. Call it before starting any thread.
absl::Status RunDaemon(const DaemonOptions& options);

}  // namespace oplens
