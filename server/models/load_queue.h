#pragma once

#include <condition_variable>

#include "server/models/memory_budget.h"

namespace oplens {

// Decides when a load may run. Large files and small ones queue apart, in order of arrival, so that no small model
// waits for a huge one. When memory runs out, the oldest load goes on and the others start again after it. Thread-safe.
class LoadQueue {
 public:
  // It must ask its interrupt now and then, and end with any error from it.
  using Load = absl::FunctionRef<absl::StatusOr<OnceCache::Value>(const Interrupt&)>;

  LoadQueue(uint32_t at_once, MemoryBudget& memory) : at_once_(at_once), memory_(memory) {}

  absl::StatusOr<OnceCache::Value> Run(uint64_t file_bytes, const Interrupt& interrupt, Load load);

 private:
  struct Entry {
    bool is_large = false;
    bool is_running = false;
    bool gave_way = false;
  };
  using Place = std::list<Entry>::iterator;

  absl::Status AwaitTurn(Place place, const Interrupt& interrupt);
  absl::Status CheckMemory(Place place, const Interrupt& interrupt);

  const uint32_t at_once_;
  MemoryBudget& memory_;
  std::mutex mutex_;
  std::condition_variable moved_;
  std::list<Entry> entries_;  // Oldest first.
};

}  // namespace oplens
