#pragma once

#include <condition_variable>
#include <optional>

#include "server/models/memory_budget.h"

namespace oplens {

// What a call is expected to take, with all its models and what it works out from them.
struct MemoryEstimate {
  uint64_t bytes = 0;
  bool is_large = false;  // One of its files is.
};

// Decides which calls may do long work, so that together they stay within the memory budget. They go in order of
// arrival, as many as are expected to fit. Calls on large files and on small ones queue apart, so that no small model
// waits for a huge one. If memory runs out all the same, the oldest goes on and the others start again after it.
//
// A call never waits with a model in hand, since two that did could wait for each other. Its work is ended by an
// error from its interrupt, and run again when its turn has come. Thread-safe.
class WorkQueue {
 public:
  struct Work {
    // Must ask its interrupt before long work, and now and then during it. Holds no model when it returns.
    absl::FunctionRef<absl::Status(const Interrupt&)> run;
    absl::FunctionRef<MemoryEstimate()> estimate;
    // How many models it holds at the moment. It is estimated again whenever this changes.
    absl::FunctionRef<size_t()> models_held;
  };

  WorkQueue(MemoryBudget& memory, uint32_t most_calls) : memory_(memory), most_calls_(most_calls) {}

  // Work that never asks its interrupt does not queue.
  absl::Status Run(const Work& work, const Interrupt& interrupt);

 private:
  class Turn;
  struct Entry {
    MemoryEstimate need;
    bool is_running = false;
    bool gave_way = false;
  };
  using Position = std::list<Entry>::iterator;

  bool TryStart(Position position);

  MemoryBudget& memory_;
  const uint32_t most_calls_;
  std::mutex mutex_;
  std::condition_variable moved_;
  std::list<Entry> entries_;  // Oldest first.
};

}  // namespace oplens
