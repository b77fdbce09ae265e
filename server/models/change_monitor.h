#pragma once

#include <absl/container/flat_hash_set.h>

#include <chrono>
#include <mutex>

#include "core/base/file_set.h"

namespace oplens {

// Tells whether a model's files have changed since it was read, and does not keep the model in memory. An export can
// have thousands of side files. Those are looked at only when inotify reports something, or if it cannot be relied on,
// as on a network volume. Thread-safe.
class ChangeMonitor {
 public:
  explicit ChangeMonitor(const FileSet& files);
  ~ChangeMonitor();

  bool Changed() { return Check(false); }
  // For polling. It may learn of a change later, so as to take at most a hundredth of a core.
  bool ChangedLately() { return Check(true); }
  // Of all the files as they are now.
  uint64_t Fingerprint() const;
  // How many times it has looked at all of many side files.
  uint64_t sweeps() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool Check(bool may_lag);
  // These need the lock.
  void Subscribe();
  void Unsubscribe();
  bool Watch(const std::string& path) const;
  bool TakeNews();

  std::vector<StampedPath> always_checked_;
  std::vector<StampedPath> many_;

  mutable std::mutex mutex_;  // Guards the rest.
  bool changed_ = false;
  uint64_t sweeps_ = 0;
  Clock::time_point last_sweep_;
  Clock::duration sweep_time_{};
  int inotify_ = -1;
  std::vector<StampedPath> folders_;
  absl::flat_hash_set<std::string> file_names_;
};

}  // namespace oplens
