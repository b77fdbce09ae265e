#include <thread>

#include "oplens/v1/watch.pb.h"
#include "server/handlers/handlers.h"

namespace oplens::handlers {
namespace {

namespace fs = std::filesystem;

// Polling sees what inotify would not: network volumes, and links and folders that are swapped.
constexpr std::chrono::milliseconds kPollInterval(100);
constexpr size_t kLongestProblem = 1500;

// Follows a model's files without holding the model, which may be evicted meanwhile.
class Follower {
 public:
  Follower(Call& call, const std::string& name) : call_(call), models_(call.resources().models), name_(name) {}

  // Changes whenever the files do.
  std::string Fingerprint() const {
    const absl::StatusOr<Location> location = models_.locator().Find(name_);
    if (!location.ok()) return "";
    std::string versions = Version(location->MainFile());
    for (const fs::path& path : side_files_) versions += Version(path);
    return versions;
  }

  // Loads the model, which tells its side files and readies it for the questions that will follow.
  absl::Status Read() {
    OPLENS_TRY(loaded, models_.Open(name_, {}, call_.interrupt()));
    side_files_.clear();
    for (const FileSet::SideFile& side : loaded->model().files()->side_files()) {
      if (side.status.ok() || absl::IsNotFound(side.status)) side_files_.push_back(side.path);
    }
    return absl::OkStatus();
  }

 private:
  static std::string Version(const fs::path& path) {
    return absl::StrCat(VersionOf(FileStamp::Of(path).value_or(FileStamp())), " ");
  }

  Call& call_;
  ModelCache& models_;
  const std::string& name_;
  std::vector<fs::path> side_files_;
};

absl::Status Pause(const Call& call) {
  std::this_thread::sleep_for(kPollInterval);
  if (call.resources().stopping) return absl::UnavailableError("the server is stopping");
  return call.interrupt()();
}

// Waits for a change, and then for the writer to pause, so that one export is one message.
absl::Status AwaitChange(const Call& call, const Follower& follower, const std::string& from) {
  for (std::string previous = from;;) {
    OPLENS_RETURN_IF_ERROR(Pause(call));
    std::string now = follower.Fingerprint();
    if (now != from && now == previous) return absl::OkStatus();
    previous = std::move(now);
  }
}

}  // namespace

absl::Status WatchModel(Call& call, const v1::WatchModelRequest& request,
                        absl::FunctionRef<bool(const v1::WatchModelResponse&)> send) {
  call.set_subject(request.model());
  const auto place = call.resources().watches.Take();
  OPLENS_RETURN_IF_ERROR(place.status());
  Follower follower(call, request.model());
  while (true) {
    const std::string fingerprint = follower.Fingerprint();
    absl::Status status = follower.Read();
    OPLENS_RETURN_IF_ERROR(call.interrupt()());
    if (absl::IsPermissionDenied(status) || request.model().empty()) return status;
    if (follower.Fingerprint() != fingerprint) {  // It changed meanwhile, or has other side files now.
      OPLENS_RETURN_IF_ERROR(Pause(call));
      continue;
    }

    v1::WatchModelResponse state;
    state.set_version(absl::StrCat(absl::Hex(std::hash<std::string>()(fingerprint))));
    state.set_problem(ToUtf8(status.message().substr(0, kLongestProblem)));
    if (!send(state)) return absl::CancelledError("the call was cancelled");
    OPLENS_RETURN_IF_ERROR(AwaitChange(call, follower, fingerprint));
  }
}

}  // namespace oplens::handlers
