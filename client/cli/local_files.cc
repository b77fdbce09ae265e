#include "client/cli/local_files.h"

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "client/cli/output/phrases.h"
#include "client/cli/output/progress.h"
#include "client/cli/piped_input.h"
#include "core/readers/open_model.h"
#include "core/readers/side_files.h"
#include "oplens/digest.h"
#include "oplens/local_model.h"
#include "server/models/locator.h"

namespace oplens::cli {
namespace {

namespace fs = std::filesystem;

// Only a reader can tell which side files a model has. It opens none outside the model's folder.
absl::StatusOr<LocalModel> ReadLocalModel(const std::string& argument) {
  // The server checks each model of an archive that has several.
  const std::string archive = SplitModelPath(argument).file;
  if (const auto members = ListModelsIn(archive); members.ok() && members->size() > 1)
    return LocalModel::ReadRanges(archive, {});
  OPLENS_TRY(model, OpenModel(argument));
  OPLENS_RETURN_IF_ERROR(CheckSideFilesWhole(*model));
  std::map<std::string, std::vector<LocalModel::Range>> side_files;
  for (const auto& [path, ranges] : UsedRanges(*model)) {
    OPLENS_RETURN_IF_ERROR(CheckMayBeSent(path));
    std::vector<LocalModel::Range>& to_send = side_files[path];
    for (const ByteRange& range : ranges) to_send.push_back({range.offset, range.size});
  }
  absl::StatusOr<LocalModel> local = LocalModel::ReadRanges(model->files()->main().path(), side_files);
  if (model->files()->Changed()) return FileChangedError();
  return local;
}

void ListWhatIsSent(const std::string& argument, const LocalModel& model) {
  constexpr size_t kMostListed = 20;
  const std::span<const LocalModel::Part> side_files = std::span(model.parts()).subspan(1);
  Note(absl::StrCat("uploading ", argument, ", ", Bytes(model.parts().front().bytes)));
  for (const LocalModel::Part& part : side_files.first(std::min(side_files.size(), kMostListed))) {
    Note(absl::StrCat("  with ", part.path, ", ", part.gaps.empty() ? "" : Bytes(part.bytes_to_send()) + " of its ",
                      Bytes(part.bytes)));
  }
  if (side_files.size() <= kMostListed) return;
  Note(absl::StrCat("  and ", Count(side_files.size() - kMostListed, "more side file"),
                    ", which `oplens info --json` lists; ", Bytes(model.bytes_to_send()), " in all"));
}

absl::StatusOr<v1::UploadModelResponse> Upload(const Client& client, const std::string& argument,
                                               const LocalModel& model, const std::string& name) {
  std::optional<ProgressBar> bar;
  auto reply = client.Upload(model, name, [&](uint64_t sent) {
    if (!bar) {
      ListWhatIsSent(argument, model);
      bar.emplace("uploading", model.bytes_to_send());
    }
    bar->Show(sent);
  });
  if (reply.ok() || absl::IsUnavailable(reply.status())) return reply;
  const string_view cause = absl::StripPrefix(reply.status().message(), model.parts().front().path + ": ");
  return absl::Status(reply.status().code(), absl::StrCat("cannot upload ", argument, ": ", cause));
}

absl::StatusOr<v1::ResolveModelResponse> Resolve(const Client& client, const std::string& model, bool verify = false) {
  v1::ResolveModelRequest request;
  request.set_model(model);
  request.set_verify(verify);
  return client.Call(request);
}

bool IsNoAnswer(const absl::Status& status) { return absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status); }

}  // namespace

absl::StatusOr<std::optional<std::string>> PathOnServer(const Client& client, const std::string& argument) {
  const Location here{argument};
  const fs::path file = here.MainFile();
  const std::optional<FileStamp> stamp = FileStamp::Of(file);
  if (!stamp) return std::nullopt;
  std::error_code ignored;
  const std::string in_real_folder =
      ToUtf8((fs::canonical(file.parent_path() / ".", ignored) / file.filename()).native() +
             SplitModelPath(argument).member_suffix);
  for (const std::string& path : {argument, in_real_folder}) {
    const auto reply = Resolve(client, path);
    if (IsNoAnswer(reply.status())) return reply.status();
    if (!reply.ok() || reply->file_version() != absl::StrCat(VersionOf(*stamp)) ||
        reply->folder_id() != absl::StrCat(here.FolderId())) {
      continue;
    }
    return absl::IsPermissionDenied(Resolve(client, path, true).status()) ? std::nullopt : std::optional(path);
  }
  return std::nullopt;
}

// After a failed export, the user may well have meant a file here.
absl::StatusOr<std::string> ReachServersModel(const Client& client, const std::string& argument) {
  std::string name = NameOnServer(argument);
  if (name != argument && IsLocalModel(name)) return argument;  // The same request may lend that file.
  if (name != argument || !DigestIn(argument).empty()) return name;
  const auto reply = Resolve(client, name);
  if (IsNoAnswer(reply.status())) return reply.status();
  if (!reply.ok() || (reply->has_stored() && !fs::path(name).has_extension())) return name;
  if (!reply->has_stored() && FileStamp::Of(name)) return About(name, OpenModel(name).status());  // A folder here.
  Note(absl::StrCat(name, " is not on this machine; the answer is about the server's ",
                    reply->has_stored() ? "upload" : "file", " of that name"));
  return name;
}

bool IsLocalModel(const std::string& argument) {
  std::error_code ignored;
  const fs::file_status entry = fs::symlink_status(SplitModelPath(argument).file, ignored);
  // A folder of sources may well be called as an upload is.
  if (fs::exists(entry) && (!fs::is_directory(argument, ignored) || Location{argument}.Exists())) return true;
  if (argument.empty() || !DigestIn(argument).empty()) return false;
  const fs::path first = *fs::path(argument).begin();
  return first == "/" || first == "." || first == ".." || first == "~";
}

absl::Status CheckMayBeSent(const std::string& side_file) {
  // Such files hold keys and settings, and no exporter writes weights to one.
  if (!side_file.starts_with('.') && !absl::StrContains(side_file, "/.")) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it names the hidden file \"", side_file, "\" as its data, and no hidden file is sent to a server"));
}

std::string NameOnServer(const std::string& argument) {
  return std::string(absl::StripPrefix(argument, kServerPrefix));
}

absl::StatusOr<v1::UploadModelResponse> PushLocalModel(const Client& client, const std::string& argument,
                                                       const std::string& name) {
  if (const auto [archive, member] = SplitModelPath(argument); !member.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(argument, ": an archive is stored whole; push ", archive, ", and then ask about NAME", member));
  }
  OPLENS_TRY(path, SeekablePath(argument));
  const absl::StatusOr<LocalModel> model = ReadLocalModel(path);
  OPLENS_RETURN_IF_ERROR(About(argument, model.status()));
  return Upload(client, argument, *model, name);
}

absl::Status RequireServer(const Session& session) {
  if (session.is_remote()) return absl::OkStatus();
  return absl::InvalidArgumentError("uploads are kept by a server; give --server ADDRESS or set OPLENS_SERVER");
}

}  // namespace oplens::cli
