#include "server/local/model_files.h"

#include <absl/strings/match.h>

#include "core/readers/open_model.h"
#include "core/readers/side_files.h"

namespace oplens {

std::string WithoutMember(const std::string& path) { return SplitModelPath(path).file; }

std::string MemberSuffixOf(const std::string& path) { return SplitModelPath(path).member_suffix; }

absl::Status TryToOpen(const std::string& path) { return OpenModel(path).status(); }

bool IsAbsentModel(const std::string& path) {
  std::error_code ignored;
  const ModelPath parts = SplitModelPath(path);
  if (std::filesystem::symlink_status(parts.file, ignored).type() == std::filesystem::file_type::not_found) return true;
  if (parts.member_suffix.empty()) return false;
  const absl::StatusOr<std::vector<std::string>> members = ListModelsIn(parts.file);
  return members.ok() && !members->empty() && std::ranges::count(*members, parts.member_suffix) == 0;
}

absl::Status CheckMayBeSent(const std::string& side_file) {
  // Such files hold keys and settings, and no exporter writes weights to one.
  if (!side_file.starts_with('.') && !absl::StrContains(side_file, "/.")) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat("it names the hidden file \"", side_file, "\" as its data, and no hidden file is sent to a server"));
}

// Only a reader can tell which side files a model has. It opens none outside the model's folder.
absl::StatusOr<FilesToUpload> ListFilesToUpload(const std::string& path) {
  // The server checks each model of an archive that has several.
  const std::string archive = WithoutMember(path);
  if (const auto members = ListModelsIn(archive); members.ok() && members->size() > 1) return FilesToUpload{archive};
  OPLENS_TRY(model, OpenModel(path));
  OPLENS_RETURN_IF_ERROR(CheckSideFilesWhole(*model));
  FilesToUpload files{model->files()->main().path(), UsedRanges(*model), [model] { return model->files()->Changed(); }};
  for (const auto& [name, ranges] : files.side_files) OPLENS_RETURN_IF_ERROR(CheckMayBeSent(name));
  return files;
}

}  // namespace oplens
