#pragma once

#include <atomic>
#include <chrono>

#include "server/models/once_cache.h"
#include "server/store/disk.h"

namespace oplens {

// Keeps the process's memory within a budget by evicting idle models, least recently used first. It goes by what the
// kernel says the process holds, so derived results, loads in flight and the allocator's waste all count, and no type
// has to know its own size. Thread-safe.
class MemoryBudget {
 public:
  // About how much evicting a value frees.
  using Estimate = size_t (*)(const void*);

  // With 0 `bytes` there is always room.
  MemoryBudget(uint64_t bytes, OnceCache& cache, Estimate estimate);

  // Whether memory is within the budget, after evicting what it takes.
  bool MakeRoom();
  // The same, unless it was done just now or another thread is at it.
  void MakeRoomNowAndThen();
  // Also returns all free memory to the system.
  void EvictAllIdle();
  // How many are in memory.
  size_t models() const { return cache_.size(); }

  uint64_t bytes() const { return bytes_; }
  // Above what the process held at the start.
  uint64_t Used() const;
  uint64_t evictions() const { return evictions_; }

 private:
  using Clock = std::chrono::steady_clock;

  uint64_t Resident() const;
  void Shrink();

  const uint64_t bytes_;
  OnceCache& cache_;
  const Estimate estimate_;
  const absl::StatusOr<Descriptor> statm_;
  const uint64_t idle_bytes_;
  std::atomic<Clock::time_point> next_look_{};
  std::atomic<uint64_t> evictions_ = 0;
  std::mutex shrinking_;
  Clock::time_point next_trim_;  // Guarded by `shrinking_`.
};

}  // namespace oplens
