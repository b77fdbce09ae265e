#include "client/cli/policy_argument.h"

#include "client/cli/backend_argument.h"
#include "client/cli/local_files.h"
#include "core/base/settings_file.h"

namespace oplens::cli {

absl::StatusOr<PolicyFile> PolicyFile::Read(const std::string& path) {
  OPLENS_TRY(text, ReadSettingsFile(path));
  absl::StatusOr<PolicyPaths> paths = PolicyPaths::Parse(text, path);
  if (!paths.ok()) return WithReason(paths.status(), v1::ERROR_REASON_POLICY_INVALID);
  PolicyFile file;
  file.path_ = path;
  file.text_ = std::move(text);
  file.paths_ = *std::move(paths);
  return file;
}

// A link to a model is matched where it lies, but the folders on the way to it may be reached by any of their names.
std::string PolicyFile::PathFromPolicy(const std::string& model) const {
  namespace fs = std::filesystem;
  if (!paths_.has_overrides()) return "";
  if (!IsLocalModel(model)) return NameOnServer(model);
  std::error_code ignored;
  const auto in_real_folder = [&](const fs::path& path) {
    const fs::path plain = (fs::absolute(path, ignored) / "").lexically_normal().parent_path();
    return fs::weakly_canonical(plain.parent_path(), ignored) / plain.filename();
  };
  return in_real_folder(model).lexically_relative(in_real_folder(path_).parent_path());
}

bool PolicyFile::Skips(const std::string& model) const { return paths_.Skips(PathFromPolicy(model)); }

absl::Status PolicyFile::AddTo(const std::string& model, v1::CheckModelRequest& request) const {
  request.set_policy_path(PathFromPolicy(model));
  OPLENS_TRY(backends, paths_.BackendsFor(request.policy_path()));
  for (const std::string& backend : backends) {
    OPLENS_TRY(files, ReadProfileFiles(backend, std::filesystem::path(path_).parent_path()));
    for (v1::ProfileFile& file : files) *request.add_profiles() = std::move(file);
  }
  request.set_policy(text_);
  request.set_policy_name(path_);
  return absl::OkStatus();
}

}  // namespace oplens::cli
