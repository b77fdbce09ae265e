#include "core/base/warm_memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <thread>

namespace oplens {

std::shared_ptr<void> WarmMemory(std::vector<std::span<std::byte>> ranges) {
  return std::make_shared<std::jthread>([ranges = std::move(ranges)](const std::stop_token& stop) {
    // Short steps, because each holds up the caller's own calls to grow a mapping.
    constexpr size_t kSteps = 64;
    const size_t page = getpagesize();
    for (size_t step = 0; step < kSteps && !stop.stop_requested(); ++step) {
      for (const std::span<std::byte> range : ranges) {
        std::byte* const start = range.data() + range.size() / kSteps * step;
        const size_t into_page = reinterpret_cast<uintptr_t>(start) % page;
        madvise(start - into_page, into_page + range.size() / kSteps, MADV_POPULATE_WRITE);
      }
    }
  });
}

}  // namespace oplens
