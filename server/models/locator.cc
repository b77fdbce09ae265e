#include "server/models/locator.h"

namespace oplens {

namespace fs = std::filesystem;

absl::StatusOr<Locator> Locator::UnderRoots(const std::vector<std::string>& roots) {
  Folders folders;
  for (const std::string& root : roots) {
    std::error_code error;
    folders.push_back(fs::canonical(root, error));
    if (error || !fs::is_directory(root, error)) return absl::NotFoundError(absl::StrCat(root, ": no such folder"));
  }
  return Locator(std::move(folders), true);
}

absl::StatusOr<fs::path> Locator::Find(const std::string& name) const {
  if (name.empty()) return absl::InvalidArgumentError("the request names no model");
  if (!confined_) return name;
  // `..` is resolved on paper, so that it cannot be used to probe for folders outside the roots.
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() ? !IsUnder(path, roots_) : *path.begin() == "..") {
    return absl::PermissionDeniedError("outside the folders that may be read");
  }
  if (roots_.empty()) return absl::NotFoundError("no such model");
  for (size_t i = 0; i + 1 < roots_.size(); ++i) {
    if (FileStamp::Of(roots_[i] / path)) return roots_[i] / path;
  }
  return roots_.back() / path;
}

}  // namespace oplens
