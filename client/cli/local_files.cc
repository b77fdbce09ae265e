#include "client/cli/local_files.h"

#include <absl/strings/strip.h>
#include <unistd.h>

#include "client/cli/output/phrases.h"
#include "core/readers/open_model.h"
#include "oplens/local_model.h"
#include "server/models/locator.h"

namespace oplens::cli {
namespace {

namespace fs = std::filesystem;

// One line on standard error, if that is a terminal. It is wiped at the end.
class ProgressBar {
 public:
  explicit ProgressBar(uint64_t total) : total_(std::max<uint64_t>(total, 1)) {}
  ~ProgressBar() {
    if (percent_) std::fputs("\r\033[K", stderr);
  }

  void Show(uint64_t done) {
    constexpr uint64_t kWidth = 30;
    const uint64_t percent = std::min(done, total_) * 100 / total_;
    if (!on_terminal_ || std::exchange(percent_, percent) == percent) return;
    std::string bar(percent * kWidth / 100, '#');
    bar.resize(kWidth, '.');
    const std::string line = absl::StrCat("\ruploading [", bar, "] ", percent, "% of ", Bytes(total_));
    std::fputs(line.c_str(), stderr);
  }

 private:
  const uint64_t total_;
  const bool on_terminal_ = isatty(STDERR_FILENO);
  std::optional<uint64_t> percent_;
};

// Only a reader can tell which side files a model has. It opens none outside the model's folder.
absl::StatusOr<LocalModel> ReadLocalModel(const std::string& argument) {
  OPLENS_TRY(model, OpenModel(argument));
  const FileSet& files = *model->files();
  std::set<std::string> side_files;
  for (const FileSet::SideFile& side : files.side_files()) {
    if (side.status.ok()) side_files.insert(fs::path(side.location).lexically_normal());
  }
  absl::StatusOr<LocalModel> local = LocalModel::Read(files.main().path(), side_files);
  if (files.Changed()) return FileChangedError();
  return local;
}

}  // namespace

bool IsLocalModel(const std::string& argument) {
  std::error_code ignored;
  return fs::is_regular_file(Location{argument}.MainFile(), ignored);
}

absl::StatusOr<std::optional<std::string>> PathOnServer(const Client& client, const std::string& argument) {
  const std::string version =
      absl::StrCat(VersionOf(FileStamp::Of(Location{argument}.MainFile()).value_or(FileStamp())));
  std::error_code ignored;
  for (const std::string& path : std::set{argument, ToUtf8(fs::weakly_canonical(argument, ignored).native())}) {
    v1::ResolveModelRequest request;
    request.set_model(path);
    const auto reply = client.Call(request);
    if (absl::IsUnavailable(reply.status()) || absl::IsDeadlineExceeded(reply.status())) return reply.status();
    if (reply.ok() && reply->file_version() == version) return path;
  }
  return std::nullopt;
}

absl::StatusOr<v1::UploadModelResponse> UploadLocalModel(const Client& client, const std::string& argument,
                                                         const std::string& name) {
  const absl::StatusOr<LocalModel> model = ReadLocalModel(argument);
  OPLENS_RETURN_IF_ERROR(About(argument, model.status()));
  ProgressBar bar(model->bytes());
  auto reply = client.Upload(*model, name, [&](uint64_t sent) { bar.Show(sent); });
  if (reply.ok() || absl::IsUnavailable(reply.status())) return reply;
  const string_view cause = absl::StripPrefix(reply.status().message(), model->parts().front().path + ": ");
  return absl::Status(reply.status().code(), absl::StrCat("cannot upload ", argument, ": ", cause));
}

absl::Status RequireServer(const Session& session) {
  if (session.is_remote()) return absl::OkStatus();
  return absl::InvalidArgumentError("uploads are kept by a server; give --server ADDRESS or set OPLENS_SERVER");
}

}  // namespace oplens::cli
