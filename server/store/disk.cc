#include "server/store/disk.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

namespace oplens {

namespace fs = std::filesystem;

absl::Status DiskError(int number) {
  if (number == ENOSPC || number == EDQUOT || number == EFBIG) {
    return absl::ResourceExhaustedError("the store's disk is full");
  }
  return absl::InternalError(absl::StrCat("cannot use the store: ", std::generic_category().message(number)));
}

absl::StatusOr<Descriptor> Descriptor::Create(const fs::path& path) { return Open(path, O_WRONLY | O_CREAT); }

absl::StatusOr<Descriptor> Descriptor::Open(const fs::path& path, int flags) {
  const int number = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (number < 0) return DiskError(errno);
  return Descriptor(number);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

absl::Status Descriptor::Write(string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(number_, bytes.data(), bytes.size()));
    if (count < 0) return DiskError(errno);
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

absl::Status Descriptor::WriteHole(uint64_t bytes) const {
  const off_t end = lseek(number_, static_cast<off_t>(bytes), SEEK_CUR);
  return end >= 0 && ftruncate(number_, end) == 0 ? absl::OkStatus() : DiskError(errno);
}

absl::Status Descriptor::Sync() const { return fsync(number_) == 0 ? absl::OkStatus() : DiskError(errno); }

absl::Status Descriptor::Lock() const {
  return TEMP_FAILURE_RETRY(flock(number_, LOCK_EX)) == 0 ? absl::OkStatus() : DiskError(errno);
}

bool Descriptor::TryLock() const { return flock(number_, LOCK_EX | LOCK_NB) == 0; }

absl::Status MakeFolder(const fs::path& folder) {
  return mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST ? absl::OkStatus() : DiskError(errno);
}

void MakePrivate(const fs::path& path) {
  constexpr fs::perms kOthers = fs::perms::group_all | fs::perms::others_all;
  std::error_code ignored;
  if ((fs::status(path, ignored).permissions() & kOthers) == fs::perms::none) return;
  fs::permissions(path, kOthers, fs::perm_options::remove, ignored);
}

absl::Status SyncFolder(const fs::path& folder) {
  OPLENS_TRY(descriptor, Descriptor::Open(folder, O_RDONLY | O_DIRECTORY));
  return descriptor.Sync();
}

absl::Status Move(const fs::path& from, const fs::path& to) {
  if (rename(from.c_str(), to.c_str()) != 0) return DiskError(errno);
  OPLENS_RETURN_IF_ERROR(SyncFolder(to.parent_path()));
  return SyncFolder(from.parent_path());
}

absl::Status Replace(const fs::path& path, string_view contents, const fs::path& draft) {
  OPLENS_TRY(file, Descriptor::Create(draft));
  OPLENS_RETURN_IF_ERROR(file.Write(contents));
  OPLENS_RETURN_IF_ERROR(file.Sync());
  return Move(draft, path);
}

absl::StatusOr<std::string> ReadLine(const fs::path& path) {
  std::ifstream file(path);
  if (!file) return errno == ENOENT ? absl::NotFoundError("no such model") : DiskError(errno);
  std::string line;
  std::getline(file, line);
  if (file.bad()) return DiskError(errno);
  return line;
}

absl::StatusOr<std::vector<std::string>> Entries(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  OPLENS_RETURN_IF_ERROR(DiskStatus(error));
  return names;
}

}  // namespace oplens
