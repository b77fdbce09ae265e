#include "server/daemon/metrics.h"

#include "server/models/memory_budget.h"
#include "server/store/store.h"

namespace oplens {
namespace {

void AppendHeading(std::string& text, string_view name, string_view type, string_view help) {
  absl::StrAppend(&text, "# HELP oplens_", name, " ", help, "\n# TYPE oplens_", name, " ", type, "\n");
}

// Prometheus's own convention tells a counter by its name.
void AppendFigure(std::string& text, const std::string& name, string_view help, uint64_t value) {
  AppendHeading(text, name, name.ends_with("_total") ? "counter" : "gauge", help);
  absl::StrAppend(&text, "oplens_", name, " ", value, "\n");
}

void AppendStore(std::string& text, const Store& store) {
  const absl::StatusOr<Store::Contents> contents = store.List();
  if (!contents.ok()) return;
  const uint64_t unnamed = std::ranges::count(contents->models, "", &StoredModel::name);
  AppendFigure(text, "store_bytes", "Size of all stored models", contents->bytes);
  AppendFigure(text, "store_named_bytes", "Size of those that never expire", contents->named_bytes);
  AppendFigure(text, "store_budget_bytes", "What the store may hold", store.limits().budget_bytes);
  AppendFigure(text, "store_names", "Names", contents->models.size() - unnamed);
  AppendFigure(text, "store_unnamed_models", "Stored models without a name", unnamed);
}

}  // namespace

void Metrics::Count(const CallRecord& call) {
  const double seconds = std::chrono::duration<double>(call.duration).count();
  const std::lock_guard lock(mutex_);
  MethodStats& calls = by_method_[call.method];
  ++calls.by_code[call.status.code()];
  ++calls.by_bucket[std::ranges::lower_bound(kBucketSeconds, seconds) - kBucketSeconds.begin()];
  calls.seconds += seconds;
}

void Metrics::AppendCalls(std::string& text) const {
  const std::lock_guard lock(mutex_);
  AppendHeading(text, "calls_total", "counter", "Finished calls");
  for (const auto& [method, calls] : by_method_) {
    for (const auto& [code, count] : calls.by_code) {
      absl::StrAppend(&text, "oplens_calls_total{code=\"", absl::StatusCodeToString(code), "\",method=\"", method,
                      "\"} ", count, "\n");
    }
  }
  AppendHeading(text, "call_seconds", "histogram", "Time to answer");
  for (const auto& [method, calls] : by_method_) {
    uint64_t count = 0;
    for (size_t bucket = 0; bucket < calls.by_bucket.size(); ++bucket) {
      const std::string most = bucket < kBucketSeconds.size() ? absl::StrCat(kBucketSeconds[bucket]) : "+Inf";
      count += calls.by_bucket[bucket];
      absl::StrAppend(&text, "oplens_call_seconds_bucket{method=\"", method, "\",le=\"", most, "\"} ", count, "\n");
    }
    absl::StrAppend(&text, "oplens_call_seconds_count{method=\"", method, "\"} ", count, "\n");
    absl::StrAppend(&text, "oplens_call_seconds_sum{method=\"", method, "\"} ", NumberText(calls.seconds), "\n");
  }
}

std::string Metrics::Text() const {
  const ModelCache& cache = resources_.models;
  std::string text;
  AppendCalls(text);
  AppendFigure(text, "cache_models", "Models in memory", cache.size());
  AppendFigure(text, "cache_hits_total", "Times that a model was in memory", cache.hits());
  AppendFigure(text, "cache_loads_total", "Times that a file was read", cache.loads());
  AppendFigure(text, "cache_evictions_total", "Models dropped to stay in the budget", cache.memory().evictions());
  AppendFigure(text, "memory_bytes", "Memory held above the idle size", cache.memory().Used());
  AppendFigure(text, "memory_budget_bytes", "The memory budget", cache.memory().bytes());
  AppendFigure(text, "uploads", "Running uploads", resources_.uploads.taken());
  AppendFigure(text, "watches", "Running watches and loans", resources_.watches.taken());
  AppendFigure(text, "lent_bytes", "Memory held for lent models", resources_.lent_bytes);
  if (const Store* store = cache.locator().store()) AppendStore(text, *store);
  return text;
}

}  // namespace oplens
