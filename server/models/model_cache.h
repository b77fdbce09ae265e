#pragma once

#include <atomic>
#include <semaphore>
#include <typeinfo>

#include "core/readers/open_model.h"
#include "server/models/limits.h"
#include "server/models/locator.h"
#include "server/models/once_cache.h"
#include "server/models/work_queue.h"

namespace oplens {

class ChangeMonitor;

// Differs between versions of the file or of a side file, and is the same on every machine that reads them.
uint64_t VersionOfAll(const FileSet& files);

// One version of a model's files, with what has been worked out from it.
class LoadedModel {
 public:
  LoadedModel(std::shared_ptr<const Model> model, const InputShapes& input_shapes);
  // A lent one, whose version the client states. Its cache key is like no other, so it cannot pass for another model.
  LoadedModel(std::shared_ptr<const Model> model, uint64_t version);

  const Model& model() const { return *model_; }
  // See VersionOfAll.
  uint64_t version() const { return version_; }
  // The version and the input shapes.
  const std::string& cache_key() const { return cache_key_; }
  // Null for a lent model.
  const std::shared_ptr<ChangeMonitor>& monitor() const { return monitor_; }

  // The T of this key, which `make` returns (or a StatusOr of it) if it is not at hand. A T may refer to the model, so
  // hold this object for as long as the result.
  template <typename T, typename Make>
  absl::StatusOr<std::shared_ptr<const T>> Derived(string_view key, const Interrupt& interrupt, Make make) const {
    const auto make_shared = [&]() -> absl::StatusOr<OnceCache::Value> {
      OPLENS_RETURN_IF_ERROR(interrupt());  // Takes a turn in the WorkQueue, even if `make` never asks.
      OPLENS_TRY(made, absl::StatusOr<T>(make()));
      return std::make_shared<const T>(std::move(made));
    };
    const auto always_fresh = [](const void*) { return true; };
    OPLENS_TRY(value, derived_.Get(absl::StrCat(typeid(T).name(), " ", key), always_fresh, make_shared, interrupt));
    return std::static_pointer_cast<const T>(std::move(value));
  }

 private:
  static constexpr size_t kMostDerived = 64;

  std::shared_ptr<const Model> model_;
  uint64_t version_;
  std::string cache_key_;
  std::shared_ptr<ChangeMonitor> monitor_;
  mutable OnceCache derived_{kMostDerived};
};

// Loads each model once, and again when its file changes, within the limits. Thread-safe.
class ModelCache {
 public:
  ModelCache(Locator locator, const Limits& limits);

  absl::StatusOr<std::shared_ptr<const LoadedModel>> Open(const std::string& name, const InputShapes& input_shapes,
                                                          const Interrupt& interrupt);
  // Reads a model without keeping it.
  absl::StatusOr<std::shared_ptr<const Model>> Read(const Location& location, const InputShapes& input_shapes,
                                                    const Interrupt& interrupt,
                                                    std::shared_ptr<ReadHook> hook = nullptr);
  // See ListModelsIn.
  absl::StatusOr<std::vector<std::string>> List(const Location& location, const Interrupt& interrupt) const {
    return ListModelsIn(location.path, {locator_.AllowedFor(location), {}, model_limits_, interrupt});
  }
  // For a call that works on these models.
  MemoryEstimate Estimate(std::span<const Location> locations);
  // Evicts idle models if memory is over the budget. Cheap enough for every call, and for every pause in long work.
  void StayInBudget();

  const Locator& locator() const { return locator_; }
  const MemoryBudget& memory() const { return memory_; }
  WorkQueue& queue() { return queue_; }
  size_t size() const { return models_.size(); }
  // How many times a file has been read, and how many times a model was at hand.
  uint64_t loads() const { return loads_; }
  uint64_t hits() const { return hits_; }

 private:
  static constexpr size_t kMostModels = 512;  // Each keeps its file open.

  const Locator locator_;
  const ModelLimits model_limits_;
  OnceCache models_{kMostModels};
  MemoryBudget memory_;
  WorkQueue queue_;
  std::counting_semaphore<> large_loads_;
  std::counting_semaphore<> small_loads_;
  Quota waiting_;
  std::atomic<uint64_t> loads_ = 0;
  std::atomic<uint64_t> hits_ = 0;
};

}  // namespace oplens
