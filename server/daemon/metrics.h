#pragma once

#include <prometheus/counter.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

#include <shared_mutex>

#include "server/service/dispatcher.h"

namespace oplens {

// Counts calls, and reads the state of the cache and the store when asked. No label comes from a request. Thread-safe.
class Metrics {
 public:
  explicit Metrics(const Resources& resources);

  void Count(const CallRecord& call);
  // In Prometheus's text format.
  std::string Text() const;

 private:
  struct Series {
    prometheus::Counter* calls;
    prometheus::Histogram* seconds;
  };

  Series SeriesOf(const CallRecord& call);

  const Resources& resources_;
  prometheus::Registry registry_;
  prometheus::Family<prometheus::Counter>& calls_;
  prometheus::Family<prometheus::Histogram>& seconds_;
  // Finding a series by its labels would cost more than many calls do.
  std::shared_mutex mutex_;
  absl::flat_hash_map<std::pair<string_view, absl::StatusCode>, Series> series_;
};

}  // namespace oplens
