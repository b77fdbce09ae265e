#include "client/viewer/model_state.h"

namespace oplens::viewer {

ModelState::ModelState(cli::Session& session, const Options& options, Subject subject)
    : snapshot_{.subject = std::move(subject)},
      watcher_([&](const std::stop_token& stop) { Follow(session, options, stop); }) {}

ModelState::Snapshot ModelState::Now() {
  const std::lock_guard lock(mutex_);
  return snapshot_;
}

ModelState::Snapshot ModelState::After(uint64_t revision) {
  // A page that was closed holds one of the server's threads for this long.
  constexpr std::chrono::seconds kLongestWait(10);
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, kLongestWait, [&] { return snapshot_.revision != revision; });
  return snapshot_;
}

void ModelState::Follow(cli::Session& session, const Options& options, const std::stop_token& stop) {
  const auto changed = [&](const v1::WatchModelResponse& state) {
    Advance(state.problem().empty() ? options.subject() : absl::InvalidArgumentError(state.problem()));
    return true;
  };
  while (!stop.stop_requested()) {
    const absl::Status ending = session.Watch(options.path, changed, stop);
    if (ending.ok()) return;
    Advance(About("cannot follow the file", ending));
    std::this_thread::sleep_for(std::chrono::seconds(2));
  }
}

void ModelState::Advance(absl::StatusOr<Subject> subject) {
  const std::lock_guard lock(mutex_);
  ++snapshot_.revision;
  snapshot_.problem = std::string(subject.status().message());
  if (subject.ok()) snapshot_.subject = *std::move(subject);
  changed_.notify_all();
}

}  // namespace oplens::viewer
