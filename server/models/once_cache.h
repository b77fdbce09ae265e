#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <list>
#include <memory>
#include <mutex>

#include "core/base/interrupt.h"
#include "core/base/status.h"

namespace oplens {

// Holds things that are costly to make. Of the callers that miss the same key at once, one makes the value and the
// others wait for it; no other key waits. Past `capacity` entries the least recently used is dropped, which does not
// disturb whoever still holds it. Errors are not kept.
class OnceCache {
 public:
  using Value = std::shared_ptr<const void>;

  explicit OnceCache(size_t capacity) : capacity_(capacity) {}

  // A value that `is_fresh` rejects is made again. A waiting caller gives up when `interrupt` says so.
  absl::StatusOr<Value> Get(const std::string& key, absl::FunctionRef<bool(const void*)> is_fresh,
                            absl::FunctionRef<absl::StatusOr<Value>()> make, const Interrupt& interrupt);
  // The value if it is at hand, or else null. Counts as a use.
  Value Peek(const std::string& key);

  // Drops and returns the least recently used value that no one holds or waits for; null if there is none.
  Value TakeIdle();
  // How many values it holds.
  size_t size() const;

 private:
  struct Slot {
    std::string key;
    Value value;  // Guarded by `mutex_`.
    std::timed_mutex making;
  };
  using Slots = std::list<std::shared_ptr<Slot>>;

  std::pair<std::shared_ptr<Slot>, Value> Touch(const std::string& key);
  Value Exchange(Slot& slot, Value value);

  const size_t capacity_;
  mutable std::mutex mutex_;
  Slots by_recency_;
  absl::flat_hash_map<std::string, Slots::iterator> by_key_;
};

}  // namespace oplens
