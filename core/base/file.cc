#include "core/base/file.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <thread>

namespace oplens {
namespace {

namespace fs = std::filesystem;

FileStamp StampOf(const struct stat& status) {
  const auto nanoseconds = [](timespec time) {
    return static_cast<int64_t>(time.tv_sec * 1'000'000'000ULL + time.tv_nsec);
  };
  return {status.st_dev, status.st_ino, static_cast<uint64_t>(status.st_size), nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

absl::Status SystemError(int number) {
  if (number == ENOENT || number == ENOTDIR) return absl::NotFoundError("no such file");
  return {absl::ErrnoToStatusCode(number), std::generic_category().message(number)};
}

int OpenWithoutLinks(const fs::path& path) {
  open_how how{.flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK, .resolve = RESOLVE_NO_SYMLINKS};
  return static_cast<int>(syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how));
}

absl::Status OutsideError() { return absl::PermissionDeniedError("outside the folders that may be read"); }

}  // namespace

void WaitUntilWritesWouldShow(const FileStamp& stamp) {
  constexpr std::chrono::milliseconds kLongestTick(10);
  const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::nanoseconds(stamp.changed_ns);
  if (age >= age.zero() && age < kLongestTick) std::this_thread::sleep_for(kLongestTick - age);
}

std::optional<FileStamp> FileStamp::Of(const std::string& path) {
  struct stat status;
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return StampOf(status);
}

bool IsUnder(const fs::path& path, const Folders& folders) {
  return std::ranges::any_of(
      folders, [&](const fs::path& folder) { return std::ranges::mismatch(folder, path).in1 == folder.end(); });
}

struct File::Descriptor {
  explicit Descriptor(int opened) : number(opened) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number); }

  const int number;
};

absl::StatusOr<std::unique_ptr<File>> File::Open(const fs::path& path, const Folders& allowed,
                                                 std::shared_ptr<ReadHook> hook) {
  if (path.native().find('\0') != std::string::npos) return absl::InvalidArgumentError("the path holds a NUL byte");
  std::error_code error;
  // O_PATH pins the file without opening it, so the file that is checked is the one that is read, whatever happens to
  // the links on the way.
  const int pinned = open(path.c_str(), O_PATH | O_CLOEXEC);
  if (pinned < 0) {
    const int cause = errno;
    // Whether a file outside the folders exists is not the caller's to learn.
    fs::path existing = path.parent_path();
    while (existing.has_relative_path() && !fs::exists(existing, error)) existing = existing.parent_path();
    const fs::path real = fs::canonical(existing.empty() ? "." : existing, error);
    return IsUnder(real, allowed) ? SystemError(cause) : OutsideError();
  }
  const absl::Cleanup unpin = [pinned] { close(pinned); };
  const fs::path handle = absl::StrCat("/proc/self/fd/", pinned);

  std::unique_ptr<File> file(new File);
  file->path_ = path;
  file->real_path_ = fs::read_symlink(handle, error);
  const bool has_proc = !error;  // A bare chroot has none.
  if (!has_proc) file->real_path_ = fs::canonical(path, error);
  if (error) return FileChangedError();
  struct stat status;
  if (fstat(pinned, &status) != 0) return SystemError(errno);
  if (file->real_path_.is_absolute() && !IsUnder(file->real_path_, allowed)) return OutsideError();
  if (S_ISDIR(status.st_mode)) return absl::InvalidArgumentError("a folder, not a file");
  if (!S_ISREG(status.st_mode)) return absl::InvalidArgumentError("a pipe or device, not a regular file");
  const int descriptor = has_proc ? open(handle.c_str(), O_RDONLY | O_CLOEXEC) : OpenWithoutLinks(file->real_path_);
  if (descriptor < 0) return SystemError(errno);
  file->descriptor_ = std::make_shared<const Descriptor>(descriptor);
  if (struct stat opened; !has_proc && (fstat(descriptor, &opened) != 0 || StampOf(opened) != StampOf(status))) {
    return FileChangedError();
  }
  file->stamp_ = StampOf(status);
  file->range_ = {0, file->stamp_.size};
  if (!hook) WaitUntilWritesWouldShow(file->stamp_);  // A hook that reads the disk waits for itself.
  file->hook_ = std::move(hook);
  return file;
}

File File::Holding(Container container, ByteRange range) const {
  File inner = *this;
  inner.containers_.push_back(std::move(container));
  const uint64_t start = std::min(range.offset, size());
  inner.range_ = {range_.offset + start, std::min(range.size, size() - start)};
  return inner;
}

File File::Holding(Container container, std::string expanded) const {
  File inner = *this;
  inner.containers_.push_back(std::move(container));
  inner.range_ = {0, expanded.size()};
  inner.expanded_ = std::make_shared<const std::string>(std::move(expanded));
  return inner;
}

std::string File::MemberSuffix() const {
  std::string suffix;
  for (const Container& container : containers_) {
    if (!container.member.empty()) absl::StrAppend(&suffix, "#", container.member);
  }
  return suffix;
}

absl::Status File::Read(uint64_t offset, std::span<char> out, ReadPurpose purpose) const {
  if (out.empty()) return absl::OkStatus();
  if (!ByteRange{offset, out.size()}.Within(size())) return FileChangedError();
  offset += range_.offset;
  if (expanded_) {
    expanded_->copy(out.data(), out.size(), offset);
    return absl::OkStatus();
  }
  return hook_ ? hook_->Read(*this, offset, out, purpose) : ReadFromDisk(offset, out);
}

absl::Status File::ReadFromDisk(uint64_t offset, std::span<char> out) const {
  while (!out.empty()) {
    const ssize_t count = pread(descriptor_->number, out.data(), out.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return SystemError(errno);
    if (count == 0) return FileChangedError();
    offset += count;
    out = out.subspan(count);
  }
  return absl::OkStatus();
}

absl::Status FileChangedError() { return absl::AbortedError("the file changed while it was being read; ask again"); }

}  // namespace oplens
