#pragma once

#include <absl/status/status.h>

#include <string>
#include <vector>

namespace oplens {

struct DaemonOptions {
  std::string listen = "127.0.0.1:50051";
  std::vector<std::string> roots;
  std::vector<std::string> profiles;
  std::string log_level = "info";
};

// Serves until SIGTERM or SIGINT, then lets running calls finish. Call it before starting any thread.
absl::Status RunDaemon(const DaemonOptions& options);

}  // namespace oplens
