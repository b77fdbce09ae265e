#include "server/models/work_queue.h"

#include <algorithm>
#include <ranges>
#include <thread>

namespace oplens {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kPollInterval(10);
constexpr std::chrono::microseconds kBetweenMemoryChecks(500);
constexpr std::chrono::seconds kLongestWaitForMemory(10);

}  // namespace

// One call's way through the queue.
class WorkQueue::Turn {
 public:
  Turn(WorkQueue& queue, const Work& work, const Interrupt& interrupt)
      : queue_(queue), work_(work), interrupt_(interrupt) {}
  ~Turn() {
    if (!position_) return;
    const std::lock_guard lock(queue_.mutex_);
    queue_.entries_.erase(*position_);
    queue_.moved_.notify_all();
  }

  absl::Status Run() {
    while (true) {
      absl::Status status = work_.run([this] { return Check(); });
      OPLENS_RETURN_IF_ERROR(refusal_);
      if (!std::exchange(must_stop_, false)) return status;
      OPLENS_RETURN_IF_ERROR(AwaitStart());
    }
  }

 private:
  absl::Status Check() {
    OPLENS_RETURN_IF_ERROR(interrupt_());
    const std::lock_guard lock(checking_);
    if (!must_stop_) must_stop_ = !(position_ ? MayGoOn() : Join());
    // Work that outlives other errors, with a warning, passes this code on.
    return must_stop_ ? absl::CancelledError("waiting for memory") : absl::OkStatus();
  }

  bool Join() {
    models_held_ = work_.models_held();
    const MemoryEstimate need = work_.estimate();
    std::unique_lock lock(queue_.mutex_);
    if (queue_.entries_.size() >= queue_.most_calls_) {
      return Refuse(absl::StrCat("the server is at its limit of ", queue_.most_calls_, " calls that load or analyse"));
    }
    position_ = queue_.entries_.insert(queue_.entries_.end(), {need});
    lock.unlock();
    return queue_.TryStart(*position_);
  }

  absl::Status AwaitStart() {
    std::unique_lock lock(queue_.mutex_);
    (*position_)->is_running = false;
    lock.unlock();
    if (starts_afresh_) queue_.memory_.EvictAllIdle();
    while (!queue_.TryStart(*position_)) {
      OPLENS_RETURN_IF_ERROR(interrupt_());
      lock.lock();
      queue_.moved_.wait_for(lock, kPollInterval);
      lock.unlock();
    }
    return absl::OkStatus();
  }

  bool MayGoOn() {
    if (std::exchange(models_held_, work_.models_held()) != work_.models_held()) {
      const MemoryEstimate need = work_.estimate();
      const std::lock_guard lock(queue_.mutex_);
      (*position_)->need = need;
    }
    const Clock::time_point now = Clock::now();
    if (now < next_memory_check_) return true;
    next_memory_check_ = now + kBetweenMemoryChecks;

    MemoryBudget& memory = queue_.memory_;
    while (!memory.MakeRoom()) {
      std::unique_lock lock(queue_.mutex_);
      if (*position_ != queue_.entries_.begin()) {
        (*position_)->gave_way = true;
        return false;
      }
      // What a small file may grow to is bounded, and whatever else holds the memory must not stop the service.
      if (!(*position_)->need.is_large) break;
      const bool is_alone =
          std::ranges::count(queue_.entries_, true, &Entry::is_running) == 1 && memory.models() <= models_held_;
      lock.unlock();
      if (is_alone || Clock::now() > now + kLongestWaitForMemory) {
        memory.EvictAllIdle();  // The allocator may also still hold what the others let go of.
        return memory.MakeRoom() || GiveUp();
      }
      std::this_thread::sleep_for(kPollInterval);
      if (!interrupt_().ok()) break;  // The next check reports it.
    }
    return true;
  }

  // Its models may carry the results of earlier calls, so it has one more try with none in memory.
  bool GiveUp() {
    if (models_held_ > 0 && !std::exchange(starts_afresh_, true)) return false;
    return Refuse(absl::StrCat("does not fit in the server's memory budget of ", queue_.memory_.bytes(), " bytes"));
  }

  bool Refuse(const std::string& reason) {
    refusal_ = absl::ResourceExhaustedError(reason);
    return false;
  }

  WorkQueue& queue_;
  const Work& work_;
  const Interrupt& interrupt_;
  std::mutex checking_;  // Work may ask its interrupt from several threads.
  std::optional<Position> position_;
  size_t models_held_ = 0;
  Clock::time_point next_memory_check_;
  bool must_stop_ = false;
  bool starts_afresh_ = false;
  absl::Status refusal_;
};

bool WorkQueue::TryStart(Position position) {
  std::unique_lock lock(mutex_);
  if (position != entries_.begin()) {
    uint64_t ahead = 0;
    for (const Entry& entry : std::ranges::subrange(entries_.begin(), position)) {
      if (entry.need.is_large == position->need.is_large) ahead += entry.need.bytes;
    }
    const uint64_t room = position->need.is_large ? memory_.bytes() : memory_.bytes() / 4;
    if (position->gave_way || (ahead > 0 && ahead + position->need.bytes > room)) return false;
    lock.unlock();
    if (!memory_.MakeRoom()) return false;
    lock.lock();
  }
  *position = {.need = position->need, .is_running = true};
  return true;
}

absl::Status WorkQueue::Run(const Work& work, const Interrupt& interrupt) {
  return memory_.bytes() == 0 ? work.run(interrupt) : Turn(*this, work, interrupt).Run();
}

}  // namespace oplens
