#include "server/daemon/metrics.h"

#include <prometheus/text_serializer.h>

#include "server/models/memory_budget.h"
#include "server/store/store.h"

namespace oplens {
namespace {

// Prometheus's own convention tells a counter by its name.
prometheus::MetricFamily Figure(const std::string& name, const char* help, uint64_t value) {
  const bool is_counter = name.ends_with("_total");
  prometheus::ClientMetric metric;
  (is_counter ? metric.counter.value : metric.gauge.value) = static_cast<double>(value);
  return {
      "oplens_" + name, help, is_counter ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge, {metric}};
}

void AddStore(const Store& store, std::vector<prometheus::MetricFamily>& families) {
  const absl::StatusOr<Store::Contents> contents = store.List();
  if (!contents.ok()) return;
  const uint64_t unnamed = std::ranges::count(contents->models, "", &StoredModel::name);
  families.insert(families.end(),
                  {Figure("store_bytes", "Size of all stored models", contents->bytes),
                   Figure("store_named_bytes", "Size of those that never expire", contents->named_bytes),
                   Figure("store_budget_bytes", "What the store may hold", store.limits().budget_bytes),
                   Figure("store_names", "Names", contents->models.size() - unnamed),
                   Figure("store_unnamed_models", "Stored models without a name", unnamed)});
}

}  // namespace

Metrics::Metrics(const Resources& resources)
    : resources_(resources),
      calls_(prometheus::BuildCounter().Name("oplens_calls_total").Help("Finished calls").Register(registry_)),
      seconds_(prometheus::BuildHistogram().Name("oplens_call_seconds").Help("Time to answer").Register(registry_)) {}

Metrics::Series Metrics::SeriesOf(const CallRecord& call) {
  const std::pair key(call.method, call.status.code());
  {
    const std::shared_lock lock(mutex_);
    if (const auto known = series_.find(key); known != series_.end()) return known->second;
  }
  const std::string method(call.method);
  const prometheus::Histogram::BucketBoundaries buckets = {0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03,
                                                           0.1,    0.3,    1,     3,     10,   30};
  const std::lock_guard lock(mutex_);
  return series_[key] = {&calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(call.status.code())}}),
                         &seconds_.Add({{"method", method}}, buckets)};
}

void Metrics::Count(const CallRecord& call) {
  const Series series = SeriesOf(call);
  series.calls->Increment();
  series.seconds->Observe(std::chrono::duration<double>(call.duration).count());
}

std::string Metrics::Text() const {
  const ModelCache& cache = resources_.models;
  std::vector<prometheus::MetricFamily> families = registry_.Collect();
  families.insert(families.end(),
                  {Figure("cache_models", "Models in memory", cache.size()),
                   Figure("cache_hits_total", "Times that a model was in memory", cache.hits()),
                   Figure("cache_loads_total", "Times that a file was read", cache.loads()),
                   Figure("cache_evictions_total", "Models dropped to stay in the budget", cache.memory().evictions()),
                   Figure("memory_bytes", "Memory held above the idle size", cache.memory().Used()),
                   Figure("memory_budget_bytes", "The memory budget", cache.memory().bytes()),
                   Figure("uploads", "Running uploads", resources_.uploads.taken()),
                   Figure("watches", "Running watches", resources_.watches.taken())});
  if (const Store* store = cache.locator().store()) AddStore(*store, families);
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace oplens
