#include "core/base/pool.h"

#include <sys/mman.h>
#include <unistd.h>

#include <new>

namespace oplens {

void* GrowPool(void* block, size_t item_bytes, size_t needed, uint32_t& capacity, uint32_t& allocated) {
  constexpr size_t kMostItems = UINT32_MAX - 1;  // The last index means "none".
  constexpr size_t kStepBytes = 128 << 10;
  if (needed > kMostItems) throw std::bad_alloc();
  if (needed > allocated) {
    const size_t count = std::min(kMostItems, std::max({needed, size_t{allocated} * 2, size_t{16}}));
    void* larger = std::realloc(block, count * item_bytes);
    if (!larger) throw std::bad_alloc();
    block = larger;
    allocated = static_cast<uint32_t>(count);
  }
  const size_t before = std::exchange(capacity, std::min<size_t>(allocated, needed + kStepBytes / item_bytes));
  // Asking for a step's pages in one call costs less than a fault for each.
  if (const size_t bytes = (capacity - before) * item_bytes; bytes >= kStepBytes / 2) {
    char* start = static_cast<char*>(block) + before * item_bytes;
    const size_t into_page = reinterpret_cast<uintptr_t>(start) % getpagesize();
    madvise(start - into_page, into_page + bytes, MADV_POPULATE_WRITE);
  }
  return block;
}

}  // namespace oplens
