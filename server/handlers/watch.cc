#include <thread>

#include "oplens/v1/watch.pb.h"
#include "server/handlers/handlers.h"
#include "server/models/change_monitor.h"

namespace oplens::handlers {
namespace {

// Polling sees what inotify alone would not: network volumes, and links and folders that are swapped.
constexpr std::chrono::milliseconds kPollInterval(100);
constexpr size_t kLongestProblem = 1500;

absl::Status Pause(const Call& call) {
  std::this_thread::sleep_for(kPollInterval);
  if (call.resources().stopping) return absl::UnavailableError("the server is stopping");
  return call.interrupt()();
}

// Follows a model's files without holding the model, which may be evicted meanwhile.
class ModelWatcher {
 public:
  ModelWatcher(Call& call, const v1::WatchModelRequest& request)
      : call_(call), name_(request.model()), shapes_(request.input_shapes()) {}

  // Loads the model, which tells its side files and readies it for the questions that will follow.
  absl::Status Read() {
    version_ = main_version_ = MainVersion();
    monitor_ = nullptr;
    return call_.RunInTurn([&] { return call_.Locate({&name_, 1}); },
                           [&] {
                             OPLENS_TRY(loaded, call_.Open(name_, shapes_));
                             version_ = loaded->version();
                             monitor_ = loaded->monitor();
                             return absl::OkStatus();
                           });
  }

  // Of what was read.
  uint64_t version() const { return version_; }
  bool Changed() const { return MainVersion() != main_version_ || (monitor_ && monitor_->ChangedLately()); }

  // Waits for a change, and then for the writer to pause, so that one export is one message.
  absl::Status AwaitChange() const {
    while (!Changed()) OPLENS_RETURN_IF_ERROR(Pause(call_));
    for (uint64_t previous = Fingerprint();;) {
      OPLENS_RETURN_IF_ERROR(Pause(call_));
      const uint64_t now = Fingerprint();
      if (std::exchange(previous, now) == now) return absl::OkStatus();
    }
  }

 private:
  uint64_t MainVersion() const {
    const absl::StatusOr<Location> location = call_.resources().models.locator().Find(name_);
    return location.ok() ? VersionOf(FileStamp::Of(location->MainFile()).value_or(FileStamp())) : 0;
  }
  uint64_t Fingerprint() const { return CombineVersions(MainVersion(), monitor_ ? monitor_->Fingerprint() : 0); }

  Call& call_;
  const std::string& name_;
  const Repeated<v1::InputShape>& shapes_;
  uint64_t main_version_ = 0;
  uint64_t version_ = 0;
  std::shared_ptr<ChangeMonitor> monitor_;  // Null if the model cannot be read.
};

}  // namespace

absl::Status WatchModel(Call& call, const v1::WatchModelRequest& request,
                        absl::FunctionRef<bool(const v1::WatchModelResponse&)> send) {
  call.set_subject(request.model());
  const auto permit = call.resources().watches.Take();
  OPLENS_RETURN_IF_ERROR(permit.status());
  ModelWatcher watcher(call, request);
  for (v1::WatchModelResponse state;;) {
    absl::Status status = watcher.Read();
    OPLENS_RETURN_IF_ERROR(call.interrupt()());
    const bool is_first = state.version().empty();
    if ((is_first && absl::IsPermissionDenied(status)) || request.model().empty()) return status;
    if (absl::IsAborted(status) || watcher.Changed()) {
      OPLENS_RETURN_IF_ERROR(Pause(call));
      continue;
    }
    if (std::string version = absl::StrCat(absl::Hex(watcher.version())); version != state.version()) {
      state.set_version(std::move(version));
      state.set_problem(ToUtf8(status.message().substr(0, kLongestProblem)));
      if (!send(state)) return absl::CancelledError("the call was cancelled");
    }
    OPLENS_RETURN_IF_ERROR(watcher.AwaitChange());
  }
}

}  // namespace oplens::handlers
