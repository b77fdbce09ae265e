#pragma once

#include <atomic>
#include <typeinfo>

#include "core/readers/open_model.h"
#include "server/models/limits.h"
#include "server/models/locator.h"
#include "server/models/once_cache.h"

namespace oplens {

// One version of a model's file, with what has been worked out from it.
class LoadedModel {
 public:
  explicit LoadedModel(std::shared_ptr<const Model> model);

  const Model& model() const { return *model_; }
  // Differs between versions of the file, and is the same on every server that reads it.
  uint64_t version() const { return version_; }

  // The T of this key, which `make` returns (or a StatusOr of it) if it is not at hand. A T may refer to the model, so
  // hold this object for as long as the result.
  template <typename T, typename Make>
  absl::StatusOr<std::shared_ptr<const T>> Derived(string_view key, const Interrupt& interrupt, Make make) const {
    const auto make_shared = [&]() -> absl::StatusOr<OnceCache::Value> {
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
  mutable OnceCache derived_{kMostDerived};
};

class LoadQueue;
class MemoryBudget;

// Loads each model once, and again when its file changes, within the limits. Thread-safe.
class ModelCache {
 public:
  ModelCache(Locator locator, const Limits& limits);
  ~ModelCache();

  absl::StatusOr<std::shared_ptr<const LoadedModel>> Open(const std::string& name, const InputShapes& input_shapes,
                                                          const Interrupt& interrupt);
  // Evicts idle models if memory is over the budget. Cheap enough for every call, and for every pause in long work.
  void StayInBudget();

  const Locator& locator() const { return locator_; }
  const MemoryBudget& memory() const { return *memory_; }
  size_t size() const { return models_.size(); }
  // How many times a file has been read, and how many times a model was at hand.
  uint64_t loads() const { return loads_; }
  uint64_t hits() const { return hits_; }

 private:
  static constexpr size_t kMostModels = 512;  // Each keeps its file open.

  absl::StatusOr<OnceCache::Value> Load(const Location& location, const InputShapes& input_shapes,
                                        const Interrupt& interrupt);

  const Locator locator_;
  const ModelLimits model_limits_;
  OnceCache models_{kMostModels};
  const std::unique_ptr<MemoryBudget> memory_;
  const std::unique_ptr<LoadQueue> queue_;
  Quota waiting_;
  std::atomic<uint64_t> loads_ = 0;
  std::atomic<uint64_t> hits_ = 0;
};

}  // namespace oplens
