#pragma once

#include <map>
#include <mutex>

#include "server/service/dispatcher.h"

namespace oplens {

// Counts calls, and reads the state of the cache and the store when asked. No label comes from a request. Thread-safe.
//
// Debian has Prometheus's library only as a shared one, and the programs must run without any.
class Metrics {
 public:
  explicit Metrics(const Resources& resources) : resources_(resources) {}

  void Count(const CallRecord& call);
  // In Prometheus's text format.
  std::string Text() const;

 private:
  static constexpr std::array kBucketSeconds = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                                0.1,    0.3,    1.0,   3.0,   10.0, 30.0};

  struct MethodStats {
    std::map<absl::StatusCode, uint64_t> by_code;
    std::array<uint64_t, kBucketSeconds.size() + 1> by_bucket{};
    double seconds = 0;
  };

  void AppendCalls(std::string& text) const;

  const Resources& resources_;
  mutable std::mutex mutex_;
  std::map<string_view, MethodStats> by_method_;
};

}  // namespace oplens
