#include "server/models/once_cache.h"

#include <algorithm>
#include <chrono>

namespace oplens {

std::pair<std::shared_ptr<OnceCache::Slot>, OnceCache::Value> OnceCache::Touch(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = by_key_.try_emplace(key);
  if (is_new) {
    entry->second = by_recency_.insert(by_recency_.begin(), std::make_shared<Slot>());
    by_recency_.front()->key = key;
  } else {
    by_recency_.splice(by_recency_.begin(), by_recency_, entry->second);
  }
  return {by_recency_.front(), by_recency_.front()->value};
}

OnceCache::Value OnceCache::Peek(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto entry = by_key_.find(key);
  if (entry == by_key_.end()) return nullptr;
  by_recency_.splice(by_recency_.begin(), by_recency_, entry->second);
  return by_recency_.front()->value;
}

OnceCache::Value OnceCache::TakeIdle() {
  const std::lock_guard lock(mutex_);
  const auto idle = std::find_if(by_recency_.rbegin(), by_recency_.rend(), [](const std::shared_ptr<Slot>& slot) {
    return slot.use_count() == 1 && slot->value.use_count() == 1;
  });
  if (idle == by_recency_.rend()) return nullptr;
  Value value = std::move((*idle)->value);
  by_key_.erase((*idle)->key);
  by_recency_.erase(std::prev(idle.base()));
  return value;
}

size_t OnceCache::size() const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count_if(by_recency_, [](const std::shared_ptr<Slot>& slot) { return slot->value != nullptr; });
}

OnceCache::Value OnceCache::Exchange(Slot& slot, Value value) {
  Slots dropped;  // Freed after the lock is released, as is the old value.
  const std::lock_guard lock(mutex_);
  const auto drop = [&](Slots::iterator position) {
    by_key_.erase((*position)->key);
    dropped.splice(dropped.end(), by_recency_, position);
  };
  while (value && by_recency_.size() > capacity_) drop(std::prev(by_recency_.end()));
  return std::exchange(slot.value, std::move(value));
}

absl::StatusOr<OnceCache::Value> OnceCache::Get(const std::string& key, absl::FunctionRef<bool(const void*)> is_fresh,
                                                absl::FunctionRef<absl::StatusOr<Value>()> make,
                                                const Interrupt& interrupt) {
  auto [slot, value] = Touch(key);
  if (value && is_fresh(value.get())) return value;
  value.reset();

  constexpr std::chrono::milliseconds kPollInterval(10);
  std::unique_lock making(slot->making, std::defer_lock);
  // By the system clock, because GCC 12's ThreadSanitizer does not see a lock that is taken by the steady one.
  while (!making.try_lock_until(std::chrono::system_clock::now() + kPollInterval)) OPLENS_RETURN_IF_ERROR(interrupt());
  {
    const std::lock_guard lock(mutex_);
    value = slot->value;
  }
  if (value && is_fresh(value.get())) return value;
  value.reset();
  Exchange(*slot, nullptr);  // Frees the stale value before its successor takes memory.

  absl::StatusOr<Value> made = make();
  if (made.ok()) {
    Exchange(*slot, *made);
    return made;
  }
  // Keys that only ever fail must not crowd out the rest.
  const std::lock_guard lock(mutex_);
  const auto entry = by_key_.find(key);
  if (entry != by_key_.end() && *entry->second == slot && slot.use_count() == 2) {
    by_recency_.erase(entry->second);
    by_key_.erase(entry);
  }
  return made;
}

}  // namespace oplens
