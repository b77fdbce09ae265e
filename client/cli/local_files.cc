#include "client/cli/local_files.h"

#include <absl/strings/strip.h>

#include "client/cli/output/phrases.h"
#include "client/cli/output/progress.h"
#include "client/cli/piped_input.h"
#include "oplens/digest.h"
#include "oplens/local_model.h"
#include "server/local/model_files.h"
#include "server/models/locator.h"

namespace oplens::cli {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<LocalModel> ReadLocalModel(const std::string& path) {
  OPLENS_TRY(files, ListFilesToUpload(path));
  std::map<std::string, std::vector<LocalModel::Range>> side_files;
  for (const auto& [name, ranges] : files.side_files) {
    std::vector<LocalModel::Range>& to_send = side_files[name];
    for (const ByteRange& range : ranges) to_send.push_back({range.offset, range.size});
  }
  absl::StatusOr<LocalModel> local = LocalModel::ReadRanges(files.main, side_files);
  if (files.changed()) return FileChangedError();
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
      ToUtf8((fs::canonical(file.parent_path() / ".", ignored) / file.filename()).native() + MemberSuffixOf(argument));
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
  if (!reply->has_stored() && FileStamp::Of(name)) return About(name, TryToOpen(name));  // A folder here.
  Note(absl::StrCat(name, " is not on this machine; the answer is about the server's ",
                    reply->has_stored() ? "upload" : "file", " of that name"));
  return name;
}

bool IsLocalModel(const std::string& argument) {
  std::error_code ignored;
  const fs::file_status entry = fs::symlink_status(WithoutMember(argument), ignored);
  // A folder of sources may well be called as an upload is.
  if (fs::exists(entry) && (!fs::is_directory(argument, ignored) || Location{argument}.Exists())) return true;
  if (argument.empty() || !DigestIn(argument).empty()) return false;
  const fs::path first = *fs::path(argument).begin();
  return first == "/" || first == "." || first == ".." || first == "~";
}

std::string NameOnServer(const std::string& argument) {
  return std::string(absl::StripPrefix(argument, kServerPrefix));
}

absl::StatusOr<v1::UploadModelResponse> PushLocalModel(const Client& client, const std::string& argument,
                                                       const std::string& name) {
  if (const std::string member = MemberSuffixOf(argument); !member.empty()) {
    return absl::InvalidArgumentError(absl::StrCat(argument, ": an archive is stored whole; push ",
                                                   WithoutMember(argument), ", and then ask about NAME", member));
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
