#include "server/models/locator.h"

#include <absl/strings/match.h>

#include "core/base/stable_hash.h"
#include "core/readers/open_model.h"
#include "server/store/store.h"

namespace oplens {

namespace fs = std::filesystem;

string_view UploadIn(string_view model) {
  // Neither a name nor a digest has a "#", but a digest's label may.
  const size_t digest = model.find(absl::StrCat("@", kDigestPrefix));
  return model.substr(0, model.find('#', digest == model.npos ? 0 : digest));
}

fs::path Location::MainFile() const {
  for (const char* name : kFileNamesInFolder) {
    if (fs::path file = fs::path(path) / name; FileStamp::Of(file)) return file;
  }
  return SplitModelPath(path).file;
}

bool Location::Exists() const {
  std::error_code ignored;
  return fs::is_regular_file(MainFile(), ignored);
}

uint64_t Location::FolderId() const {
  return FileStamp::Of(MainFile().parent_path() / ".").value_or(FileStamp()).inode;
}

uint64_t VersionOf(const FileStamp& stamp) {
  // Not the device, which differs between mounts.
  return StableHashOf(absl::StrCat(stamp.inode, " ", stamp.size, " ", stamp.modified_ns, " ", stamp.changed_ns));
}

absl::StatusOr<Locator> Locator::UnderRoots(const std::vector<std::string>& roots, std::shared_ptr<Store> store) {
  Folders folders;
  for (const std::string& root : roots) {
    std::error_code error;
    if (!fs::is_directory(root, error)) return absl::NotFoundError(absl::StrCat(root, ": no such folder"));
    folders.push_back((fs::absolute(root, error) / "").parent_path());  // Without a slash at the end.
  }
  return Locator(std::move(folders), true, std::move(store));
}

Folders Locator::RealRoots() const {
  Folders real;
  for (const fs::path& root : roots_) {
    std::error_code error;
    if (fs::path folder = fs::canonical(root, error); !error) real.push_back(std::move(folder));
  }
  return real;
}

Folders Locator::AllowedFor(const Location& location) const {
  return location.is_upload ? Folders{fs::path(SplitModelPath(location.path).file).parent_path()} : RealRoots();
}

absl::StatusOr<Location> Locator::FindUpload(const std::string& name) const {
  if (!store_) return absl::NotFoundError("no such model; the server keeps no uploads");
  const string_view upload = UploadIn(name);
  OPLENS_TRY(path, store_->Find(upload));
  return Location{path.native() + name.substr(upload.size()), true};
}

// `..` is resolved on paper, so that it cannot be used to probe for folders outside the roots.
absl::StatusOr<std::string> Locator::Normalized(const std::string& name) const {
  const bool is_plain =
      name[0] != '/' && name[0] != '.' && !absl::StrContains(name, "/.") && !absl::StrContains(name, "//");
  if (is_plain) return name;
  const fs::path path = fs::path(name).lexically_normal();
  if (path.is_absolute() ? !IsUnder(path, roots_) && !IsUnder(path, RealRoots()) : *path.begin() == "..") {
    return absl::PermissionDeniedError("outside the folders that may be read");
  }
  return path.native();
}

absl::StatusOr<Location> Locator::Find(const std::string& name) const {
  if (name.empty()) return absl::InvalidArgumentError("the request names no model");
  if (!confined_) return Location{name, false, name};
  if (absl::StartsWith(name, kServerPrefix) &&
      !absl::StartsWith(string_view(name).substr(kServerPrefix.size()), kServerPrefix)) {
    return Find(name.substr(kServerPrefix.size()));
  }
  // A name comes before a path, so that nothing that appears under a root later can hide it.
  const string_view upload = UploadIn(name);
  const bool is_upload = !DigestIn(upload).empty() || (store_ && (roots_.empty() || store_->HasName(upload)));
  absl::StatusOr<Location> location = is_upload ? FindUpload(name) : FindUnderRoots(name);
  if (location.ok()) location->name = name;
  return location;
}

absl::StatusOr<Location> Locator::FindUnderRoots(const std::string& name) const {
  OPLENS_TRY(path, Normalized(name));
  if (path.starts_with('/')) return Location{path};
  for (const fs::path& root : roots_) {
    Location location{absl::StrCat(root.native(), root.native().ends_with('/') ? "" : "/", path)};
    // Opening the last gives the error, which for a path through a link must not depend on what exists outside.
    if (&root == &roots_.back() || location.Exists()) return location;
  }
  return absl::NotFoundError("no such model");
}

}  // namespace oplens
