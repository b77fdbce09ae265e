#pragma once

#include <filesystem>

#include "core/base/status.h"
#include "core/base/text.h"

// The system calls that the store's guarantees rest on. Errors name no path, since clients see them.
namespace oplens {

// RESOURCE_EXHAUSTED for a full disk.
absl::Status DiskError(int number);
inline absl::Status DiskStatus(const std::error_code& error) {
  return error ? DiskError(error.value()) : absl::OkStatus();
}

// An open file or folder.
class Descriptor {
 public:
  // Opens a file for writing, creating it if need be.
  static absl::StatusOr<Descriptor> Create(const std::filesystem::path& path);
  static absl::StatusOr<Descriptor> Open(const std::filesystem::path& path, int flags);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  absl::Status Write(string_view bytes) const;
  // Adds zeros, which take no room on most file systems.
  absl::Status WriteHole(uint64_t bytes) const;
  // Waits until what was written would survive a power cut.
  absl::Status Sync() const;
  // A lock excludes other threads and other processes alike, and ends with this object or its process.
  absl::Status Lock() const;
  bool TryLock() const;

  int number() const { return number_; }

 private:
  explicit Descriptor(int number) : number_(number) {}

  int number_;
};

// Makes a folder that only this user may enter, unless there is one.
absl::Status MakeFolder(const std::filesystem::path& folder);
// Takes all rights from other users, if this one owns it.
void MakePrivate(const std::filesystem::path& path);
// Makes the folder's entries durable.
absl::Status SyncFolder(const std::filesystem::path& folder);
// Renames, durably.
absl::Status Move(const std::filesystem::path& from, const std::filesystem::path& to);
// Gives `path` these contents at one stroke, durably, by way of the unused path `draft`.
absl::Status Replace(const std::filesystem::path& path, string_view contents, const std::filesystem::path& draft);
// The first line of a small file. NOT_FOUND if there is no such file.
absl::StatusOr<std::string> ReadLine(const std::filesystem::path& path);
// The names in a folder.
absl::StatusOr<std::vector<std::string>> Entries(const std::filesystem::path& folder);

}  // namespace oplens
