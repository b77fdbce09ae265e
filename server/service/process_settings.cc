#include "server/service/process_settings.h"

#include <absl/synchronization/mutex.h>
#include <malloc.h>

#include <algorithm>
#include <thread>

namespace oplens {

void TuneProcess() {
  // Left alone, glibc raises this as it goes, and then keeps the memory of evicted models.
  mallopt(M_MMAP_THRESHOLD, 1 << 20);
  // Room for a page of a list, which would otherwise be taken from the kernel and given back for every call.
  mallopt(M_TOP_PAD, 4 << 20);
  mallopt(M_ARENA_MAX, static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 2U, 16U)));
  // Debian builds Abseil with its lock-order checker on, which takes a stack trace at many of gRPC's locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace oplens
