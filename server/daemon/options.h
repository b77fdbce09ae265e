#pragma once

#include "core/base/status.h"
#include "server/models/limits.h"
#include "server/store/store.h"

namespace oplens {

// Each string is the path of a file.
struct AccessOptions {
  std::string tls_cert;
  std::string tls_key;
  std::string tokens;
  std::string client_ca;
  std::vector<std::string> client_writers;  // Common names of certificates.
  std::vector<std::string> client_weight_readers;
};

struct DaemonOptions {
  // Refuses settings that contradict each other, or that would open the server to a network without being told to.
  absl::Status Check() const;

  std::string listen = "127.0.0.1:50051";
  std::string http;
  std::vector<std::string> http_hosts;
  std::vector<std::string> http_origins;
  std::vector<std::string> roots;
  std::vector<std::string> profiles;
  std::string store;
  StoreLimits store_limits;

  AccessOptions access;
  bool insecure = false;

  Limits limits{.memory_bytes = 2'000'000'000};
  uint32_t calls = 512;
  uint32_t request_bytes = 4 << 20;

  std::string metrics;
  bool insecure_metrics = false;
  std::string log_level = "info";
  uint32_t drain_delay_seconds = 0;
  uint32_t drain_timeout_seconds = 10;
};

}  // namespace oplens
