#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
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

class File;

// A reader that follows a file's structure also looks a little past it, into bytes whose values it ignores.
enum class ReadPurpose : uint8_t { kContents, kStructure };

// Stands in for the disk in every read of a model's files, and is told exactly which bytes are used. A client records
// them with one, and a server that has been sent only those supplies them with another. Must be thread-safe.
class ReadHook {
 public:
  virtual ~ReadHook() = default;
  // `offset` is in the file on disk.
  virtual absl::Status Read(const File& file, uint64_t offset, std::span<char> out, ReadPurpose purpose) = 0;
};

// A regular file that is open for reading, or what a container in one holds. Never mapped, so that truncating it cannot
// raise SIGBUS. Errors do not name the path: the caller knows which spelling of it the user may see.
class File {
 public:
  struct Container {
    absl::string_view kind;  // Such as "zip archive".
    std::string member;      // Empty if it can hold only one thing.
  };

  static absl::StatusOr<std::unique_ptr<File>> Open(const std::filesystem::path& path, const Folders& allowed,
                                                    std::shared_ptr<ReadHook> hook = nullptr);

  // What this file holds as a container: a range of it, read in place, or bytes that were expanded from it.
  File Holding(Container container, ByteRange range) const;
  File Holding(Container container, std::string expanded) const;

  // These three are of the file on disk.
  const std::filesystem::path& path() const { return path_; }
  const std::filesystem::path& real_path() const { return real_path_; }
  const FileStamp& stamp() const { return stamp_; }
  // What these bytes lie in, the outermost first.
  std::span<const Container> containers() const { return containers_; }
  // What follows the path in their full name: "", "#MEMBER" or "#ARCHIVE#MEMBER".
  std::string MemberSuffix() const;
  uint64_t size() const { return range_.size; }
  uint64_t bytes_in_memory() const { return expanded_ ? expanded_->size() : 0; }
  // Null if there is none.
  const std::shared_ptr<ReadHook>& hook() const { return hook_; }

  // Fills `out`, or fails with ABORTED if the file has become too short.
  absl::Status Read(uint64_t offset, std::span<char> out, ReadPurpose purpose = ReadPurpose::kContents) const;
  // For a hook.
  absl::Status ReadFromDisk(uint64_t offset, std::span<char> out) const;

 private:
  struct Descriptor;

  File() = default;

  std::shared_ptr<const Descriptor> descriptor_;
  std::shared_ptr<const std::string> expanded_;
  ByteRange range_;  // Of `expanded_`, or else of the file on disk.
  std::vector<Container> containers_;
  std::filesystem::path path_;
  std::filesystem::path real_path_;
  FileStamp stamp_;
  std::shared_ptr<ReadHook> hook_;
};

// The error for an answer that a concurrent write has spoiled. Asking again mends it.
absl::Status FileChangedError();

}  // namespace oplens
