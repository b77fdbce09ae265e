#include "server/models/locator.h"

#include <absl/strings/match.h>

#include "core/readers/open_model.h"
#include "server/store/store.h"

namespace oplens {

namespace fs = std::filesystem;

fs::path Location::MainFile() const {
  for (const char* name : kFileNamesInFolder) {
    if (fs::path file = fs::path(path) / name; FileStamp::Of(file)) return file;
  }
  return path;
}

uint64_t VersionOf(const FileStamp& stamp) {
  // Not Abseil's hash, which differs from one process to the next; nor the device, which differs between mounts.
  return std::hash<std::string>()(
      absl::StrCat(stamp.inode, " ", stamp.size, " ", stamp.modified_ns, " ", stamp.changed_ns));
}

absl::StatusOr<Locator> Locator::UnderRoots(const std::vector<std::string>& roots, std::shared_ptr<Store> store) {
  Folders folders;
  for (const std::string& root : roots) {
    std::error_code error;
    folders.push_back(fs::canonical(root, error));
    if (error || !fs::is_directory(root, error)) return absl::NotFoundError(absl::StrCat(root, ": no such folder"));
  }
  return Locator(std::move(folders), true, std::move(store));
}

absl::StatusOr<Location> Locator::FindUpload(const std::string& name) const {
  if (!store_) return absl::NotFoundError("no such model; the server keeps no uploads");
  OPLENS_TRY(path, store_->Find(name));
  return Location{std::move(path)};
}

// `..` is resolved on paper, so that it cannot be used to probe for folders outside the roots.
absl::StatusOr<std::string> Locator::Normalized(const std::string& name) const {
  const bool is_plain =
      name[0] != '/' && name[0] != '.' && !absl::StrContains(name, "/.") && !absl::StrContains(name, "//");
  if (is_plain) return name;
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() ? !IsUnder(path, roots_) : *path.begin() == "..") {
    return absl::PermissionDeniedError("outside the folders that may be read");
  }
  return path.native();
}

absl::StatusOr<Location> Locator::Find(const std::string& name) const {
  if (name.empty()) return absl::InvalidArgumentError("the request names no model");
  if (!confined_) return Location{name, &roots_};
  if (!DigestIn(name).empty()) return FindUpload(name);
  OPLENS_TRY(path, Normalized(name));
  const auto under = [&](const fs::path& root) {
    const bool needs_slash = !root.native().ends_with('/');
    return Location{path.starts_with('/') ? path : absl::StrCat(root.native(), needs_slash ? "/" : "", path), &roots_};
  };
  for (const fs::path& root : roots_) {
    Location location = under(root);
    const bool is_last_chance = !store_ && &root == &roots_.back();
    if (is_last_chance || FileStamp::Of(location.path)) return location;
  }
  absl::StatusOr<Location> upload = FindUpload(name);
  if (!absl::IsNotFound(upload.status()) || roots_.empty()) return upload;
  // Opening it gives the error, which for a path through a link must not depend on what exists outside the roots.
  return under(roots_.back());
}

}  // namespace oplens
