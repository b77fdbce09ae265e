#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "core/base/status.h"

struct mg_connection;
struct mg_context;

namespace oplens {

// Plain HTTP: /metrics, and /healthz for the probes that cannot speak gRPC over TLS.
class StatusPages {
 public:
  explicit StatusPages(std::function<std::string()> metrics) : metrics_(std::move(metrics)) {}
  StatusPages(const StatusPages&) = delete;
  StatusPages& operator=(const StatusPages&) = delete;
  ~StatusPages();

  // Returns the address with its real port.
  absl::StatusOr<std::string> Listen(const std::string& address);
  void set_healthy(bool healthy) { healthy_ = healthy; }

 private:
  int Answer(mg_connection* connection) const;

  const std::function<std::string()> metrics_;
  std::atomic<bool> healthy_ = false;
  mg_context* server_ = nullptr;
};

}  // namespace oplens
