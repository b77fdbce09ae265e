#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <functional>
#include <string>

#include "core/base/file.h"
#include "core/base/text.h"

namespace oplens {

enum class FileId : uint32_t {};
inline constexpr FileId kMainFile{0};

// A model's file, with the side files that it names, each as it was when the model was read.
class FileSet {
 public:
  struct SideFile {
    uint64_t size() const { return stamp ? stamp->size : 0; }

    std::string location;            // As the model spells it.
    absl::Status status;             // Why it cannot be read, if it cannot.
    std::filesystem::path path;      // Empty for a member, and for a location that must never be opened.
    std::optional<FileStamp> stamp;  // Absent for a missing file.
    bool is_used_whole = false;      // Or else only where constants lie in it.
    std::optional<File> member;      // One in the model's own archive has this. Its stamp is only a size.
  };
  // The files beside a model that is a member of an archive, by their paths from its folder there.
  struct Neighbours {
    std::vector<std::string> names;
    std::function<absl::StatusOr<File>(const std::string& name)> open;
  };

  FileSet(std::unique_ptr<File> main, Folders allowed, std::optional<Neighbours> neighbours = {});

  const File& main() const { return *main_; }
  // Absent unless the model is a member of an archive.
  const std::optional<Neighbours>& neighbours() const { return neighbours_; }
  // Of all that was expanded from containers.
  uint64_t bytes_in_memory() const;
  std::span<const SideFile> side_files() const { return side_files_; }
  const SideFile& side_file(FileId id) const { return side_files_[static_cast<size_t>(id) - 1]; }

  // Registers a file that the model names relative to its own folder. One that is missing, or that lies elsewhere,
  // gets an id too, and its `status` says so.
  FileId AddSideFile(string_view location);
  // The same for a file of which every byte belongs to the model. An upload holds all of it.
  FileId AddWholeSideFile(string_view location);
  // Whether the model's folder, or its folder in an archive, has this file.
  bool HasSideFile(const std::string& location);
  // Call it before listing a folder or looking for an optional file, so that what appears there later is a change.
  // Returns whether the path exists.
  bool LookAt(const std::filesystem::path& path);
  std::span<const StampedPath> looked_at() const { return looked_at_; }

  absl::Status Read(FileId id, uint64_t offset, std::span<char> out) const;

  // Whether any file has been written to, replaced, removed or created since.
  bool Changed() const;
  // Whether something that was read may be of another version. Looks at no side file, and costs nothing if nothing was
  // read since it was last asked.
  bool ChangedUnderARead() const;

 private:
  absl::StatusOr<std::unique_ptr<File>> OpenSideFile(const std::filesystem::path& path) const;

  std::unique_ptr<File> main_;
  Folders allowed_;
  std::optional<Neighbours> neighbours_;
  std::vector<SideFile> side_files_;  // Not kept open: an export can have thousands.
  absl::flat_hash_map<std::string, FileId> ids_;
  std::vector<StampedPath> looked_at_;
  mutable std::atomic<uint64_t> reads_ = 0;  // Of the main file, and of members of its archive.
  mutable std::atomic<uint64_t> vouched_reads_ = 0;
  mutable std::atomic<bool> side_read_spoiled_ = false;
};

}  // namespace oplens
