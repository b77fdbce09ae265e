#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cli/viewer_entry.h"

namespace oplens::viewer {

// Follows the model's file on a thread of its own.
class ModelState {
 public:
  struct Snapshot {
    uint64_t revision = 0;  // Grows with each change.
    Subject subject;
    std::string problem;  // Why the file cannot be read or followed now.
  };

  // `session` and `options` must outlive this.
  ModelState(cli::Session& session, const Options& options, Subject subject);

  Snapshot Now();
  // Waits for another revision than this, for a while at most.
  Snapshot After(uint64_t revision);

 private:
  void Follow(cli::Session& session, const Options& options, const std::stop_token& stop);
  void Advance(absl::StatusOr<Subject> subject);

  std::mutex mutex_;
  std::condition_variable changed_;
  Snapshot snapshot_;
  std::jthread watcher_;
};

}  // namespace oplens::viewer
