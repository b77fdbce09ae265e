#include "core/base/file_set.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

namespace oplens {

namespace fs = std::filesystem;

FileSet::FileSet(std::unique_ptr<File> main, Folders allowed, std::optional<Neighbours> neighbours)
    : main_(std::move(main)), allowed_(std::move(allowed)), neighbours_(std::move(neighbours)) {}

uint64_t FileSet::bytes_in_memory() const {
  uint64_t bytes = main_->bytes_in_memory();
  for (const SideFile& side : side_files_) {
    if (side.member) bytes += std::min(side.member->bytes_in_memory(), side.size());
  }
  return bytes;
}

FileId FileSet::AddSideFile(string_view location) {
  const auto [entry, is_new] = ids_.try_emplace(location, FileId(side_files_.size() + 1));
  if (!is_new) return entry->second;
  SideFile& side = side_files_.emplace_back(SideFile{.location = std::string(location)});
  const fs::path relative = fs::path(side.location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
    side.status = absl::PermissionDeniedError("not inside the model's folder");
    return entry->second;
  }
  if (neighbours_) {
    absl::StatusOr<File> member = neighbours_->open(relative);
    side.status = member.status();
    if (!member.ok()) return entry->second;
    side.stamp = FileStamp{.size = member->size()};
    side.member = *std::move(member);
    return entry->second;
  }
  side.path = main_->path().parent_path() / relative;
  side.stamp = FileStamp::Of(side.path);
  side.status = OpenSideFile(side.path).status();
  return entry->second;
}

FileId FileSet::AddWholeSideFile(string_view location) {
  const FileId id = AddSideFile(location);
  side_files_[static_cast<size_t>(id) - 1].is_used_whole = true;
  return id;
}

bool FileSet::HasSideFile(const std::string& location) {
  return neighbours_ ? std::ranges::count(neighbours_->names, location) > 0
                     : LookAt(main_->path().parent_path() / location);
}

bool FileSet::LookAt(const fs::path& path) {
  const std::optional<FileStamp> stamp = FileStamp::Of(path);
  if (stamp) WaitUntilWritesWouldShow(*stamp);
  looked_at_.push_back({path, stamp});
  return stamp.has_value();
}

absl::StatusOr<std::unique_ptr<File>> FileSet::OpenSideFile(const fs::path& path) const {
  // A Hugging Face cache links the model and its data into one folder of blobs, so that folder counts as well.
  std::error_code ignored;
  Folders beside = {fs::canonical(fs::absolute(main_->path(), ignored).parent_path(), ignored),
                    main_->real_path().parent_path()};
  std::erase_if(beside, [&](const fs::path& folder) { return folder.empty() || !IsUnder(folder, allowed_); });
  return File::Open(path, beside, main_->hook());
}

absl::Status FileSet::Read(FileId id, uint64_t offset, std::span<char> out) const {
  if (id == kMainFile || side_file(id).member) {
    const absl::Cleanup count = [this] { ++reads_; };
    return (id == kMainFile ? *main_ : *side_file(id).member).Read(offset, out);
  }
  const SideFile& side = side_file(id);
  OPLENS_RETURN_IF_ERROR(About(side.location, side.status));
  const auto file = OpenSideFile(side.path);
  absl::Status status = file.ok() && (*file)->stamp() == side.stamp ? (*file)->Read(offset, out) : FileChangedError();
  if (!absl::IsAborted(status) && FileStamp::Of(side.path) == side.stamp) return status;
  side_read_spoiled_ = true;
  return FileChangedError();
}

bool FileSet::Changed() const {
  const auto has_changed = [](const SideFile& side) {
    return !side.path.empty() && FileStamp::Of(side.path) != side.stamp;
  };
  return side_read_spoiled_ || FileStamp::Of(main_->path()) != main_->stamp() ||
         std::ranges::any_of(side_files_, has_changed) || std::ranges::any_of(looked_at_, &StampedPath::Changed);
}

bool FileSet::ChangedUnderARead() const {
  if (side_read_spoiled_) return true;
  const uint64_t reads = reads_;
  if (vouched_reads_ == reads) return false;
  if (FileStamp::Of(main_->path()) != main_->stamp()) return true;
  vouched_reads_ = reads;
  return false;
}

}  // namespace oplens
