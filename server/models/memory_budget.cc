#include "server/models/memory_budget.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

namespace oplens {

using std::chrono::milliseconds;

MemoryBudget::MemoryBudget(uint64_t bytes, OnceCache& cache, Estimate estimate)
    : bytes_(bytes),
      cache_(cache),
      estimate_(estimate),
      statm_(bytes ? Descriptor::Open("/proc/self/statm", O_RDONLY) : absl::NotFoundError("")),
      idle_bytes_(Resident()) {}

// Leaves out the pages of files, such as the program's own code, which the kernel can take back by itself.
uint64_t MemoryBudget::Resident() const {
  char text[128];
  const ssize_t size = statm_.ok() ? pread(statm_->number(), text, sizeof text, 0) : 0;
  if (size <= 0) return 0;
  const std::vector<string_view> pages = absl::StrSplit(string_view(text, size), ' ');
  uint64_t resident = 0;
  uint64_t of_files = 0;
  if (pages.size() < 3 || !absl::SimpleAtoi(pages[1], &resident) || !absl::SimpleAtoi(pages[2], &of_files)) return 0;
  return (resident - of_files) * getpagesize();
}

uint64_t MemoryBudget::Used() const { return std::max(Resident(), idle_bytes_) - idle_bytes_; }

// Freed memory stays with the allocator until it is trimmed. That walks the whole heap, so it is done seldom, and
// eviction goes somewhat below the budget.
void MemoryBudget::Shrink() {
  if (Used() <= bytes_) return;
  if (Clock::now() >= next_trim_) {
    malloc_trim(0);
    next_trim_ = Clock::now() + milliseconds(50);
  }
  const uint64_t goal = bytes_ - bytes_ / 8;
  for (uint64_t used = Used(); used > goal; used = Used()) {
    uint64_t freed = 0;
    while (freed < used - goal) {
      const OnceCache::Value idle = cache_.TakeIdle();
      if (!idle) break;
      freed += estimate_(idle.get());
      ++evictions_;
    }
    if (freed == 0) return;
    malloc_trim(0);
  }
}

bool MemoryBudget::MakeRoom() {
  if (Used() <= bytes_) return true;
  const std::lock_guard lock(shrinking_);
  Shrink();
  return Used() <= bytes_;
}

void MemoryBudget::EvictAllIdle() {
  while (cache_.TakeIdle()) ++evictions_;
  malloc_trim(0);
}

void MemoryBudget::MakeRoomNowAndThen() {
  if (bytes_ == 0) return;
  const Clock::time_point now = Clock::now();
  if (now < next_look_.load(std::memory_order_relaxed)) return;
  next_look_.store(now + milliseconds(2), std::memory_order_relaxed);
  if (const std::unique_lock lock(shrinking_, std::try_to_lock); lock) Shrink();
}

}  // namespace oplens
