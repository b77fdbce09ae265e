#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/status.h"

namespace oplens {

struct ByteRange {
  uint64_t offset = 0;
  uint64_t size = 0;

  bool Within(uint64_t total) const { return offset <= total && size <= total - offset; }
};

// Changes whenever a file is written to or replaced.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  int64_t modified_ns = 0;
  int64_t changed_ns = 0;

  static std::optional<FileStamp> Of(const std::string& path);
  static std::optional<FileStamp> Of(const std::filesystem::path& path) { return Of(path.native()); }
  bool operator==(const FileStamp&) const = default;
};

// File times advance in clock ticks, so a second write within the tick of the first would leave the stamp as it is.
// Once that tick is over, every later write shows.
void WaitUntilWritesWouldShow(const FileStamp& stamp);

// What was at a path at some time.
struct StampedPath {
  bool Changed() const { return FileStamp::Of(path) != stamp; }

  std::string path;
  std::optional<FileStamp> stamp;  // Absent if nothing was.
};

// Canonical folders that a file must really lie under, after following links.
using Folders = std::vector<std::filesystem::path>;

bool IsUnder(const std::filesystem::path& path, const Folders& folders);

// A regular file, open for reading. Never mapped, so that truncating it cannot raise SIGBUS. Errors do not name the
// path: the caller knows which spelling of it the user may see.
class File {
 public:
  static absl::StatusOr<std::unique_ptr<File>> Open(const std::filesystem::path& path, const Folders& allowed);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& real_path() const { return real_path_; }
  const FileStamp& stamp() const { return stamp_; }
  uint64_t size() const { return stamp_.size; }

  // Fills `out`, or fails with ABORTED if the file has become too short.
  absl::Status Read(uint64_t offset, std::span<char> out) const;

 private:
  File() = default;

  int descriptor_ = -1;
  std::filesystem::path path_;
  std::filesystem::path real_path_;
  FileStamp stamp_;
};

// The error for an answer that a concurrent write has spoiled. Asking again mends it.
absl::Status FileChangedError();

}  // namespace oplens
