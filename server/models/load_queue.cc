#include "server/models/load_queue.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <thread>

namespace oplens {
namespace {

constexpr uint64_t kLargeFileBytes = 1 << 20;
constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::seconds kLongestWaitForMemory(10);

}  // namespace

absl::Status LoadQueue::AwaitTurn(Place place, const Interrupt& interrupt) {
  while (true) {
    OPLENS_RETURN_IF_ERROR(interrupt());
    const bool has_room = memory_.MakeRoom();
    std::unique_lock lock(mutex_);
    const auto ahead = std::ranges::count(entries_.begin(), place, place->is_large, &Entry::is_large);
    if (place == entries_.begin() || (has_room && !place->gave_way && ahead < at_once_)) {
      *place = {.is_large = place->is_large, .is_running = true};
      return absl::OkStatus();
    }
    place->is_running = false;
    moved_.wait_for(lock, kPollInterval);
  }
}

absl::Status LoadQueue::CheckMemory(Place place, const Interrupt& interrupt) {
  const auto give_up = std::chrono::steady_clock::now() + kLongestWaitForMemory;
  while (!memory_.MakeRoom()) {
    std::unique_lock lock(mutex_);
    if (place != entries_.begin()) {
      place->gave_way = true;
      return absl::UnavailableError("gave way to an older load");
    }
    // What a small file may grow to is bounded, and whatever else holds the memory must not stop the service.
    if (!place->is_large) break;
    const bool is_alone = std::ranges::count(entries_, true, &Entry::is_running) == 1 && !memory_.MayFreeMore();
    lock.unlock();
    if (is_alone || std::chrono::steady_clock::now() > give_up) {
      if (memory_.MakeRoom()) break;
      return absl::ResourceExhaustedError(
          absl::StrCat("does not fit in the server's memory budget of ", memory_.bytes(), " bytes"));
    }
    std::this_thread::sleep_for(kPollInterval);
    OPLENS_RETURN_IF_ERROR(interrupt());
  }
  return interrupt();
}

absl::StatusOr<OnceCache::Value> LoadQueue::Run(uint64_t file_bytes, const Interrupt& interrupt, Load load) {
  const auto place = [&] {
    const std::lock_guard lock(mutex_);
    return entries_.insert(entries_.end(), {.is_large = file_bytes >= kLargeFileBytes});
  }();
  const absl::Cleanup leave = [&] {
    const std::lock_guard lock(mutex_);
    entries_.erase(place);
    moved_.notify_all();
  };
  while (true) {
    OPLENS_RETURN_IF_ERROR(AwaitTurn(place, interrupt));
    absl::StatusOr<OnceCache::Value> loaded = load([&] { return CheckMemory(place, interrupt); });
    if (!place->gave_way) return loaded;
  }
}

}  // namespace oplens
