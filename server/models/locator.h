#pragma once

#include "core/base/file.h"
#include "core/base/text.h"

namespace oplens {

class Store;

// Before a name, it says that the server's model is meant, and not a client's own of that name.
inline constexpr string_view kServerPrefix = "server:";

struct Location {
  // The file that holds the graph, which for a SavedModel lies inside `path`, and for a member is its archive.
  std::filesystem::path MainFile() const;
  // Whether there is a file, or a folder that stands for one.
  bool Exists() const;
  // Stands for the folder in which side files are looked for. Links in two folders can lead to one main file.
  uint64_t FolderId() const;

  std::string path;  // Not a std::filesystem::path, since parsing one would be a tenth of a warm call.
  bool is_upload = false;
  std::string name;  // As the request has it.
};

// An upload's name or digest, without any "#MEMBER" that follows.
absl::string_view UploadIn(absl::string_view model);

// Differs between versions of a file, and is the same on every machine that mounts it.
uint64_t VersionOf(const FileStamp& stamp);

// Like each version, it is the same on every server. Combining with 0 first changes nothing.
inline uint64_t CombineVersions(uint64_t first, uint64_t second) {
  constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  return first * kOddMultiplier + second;
}

// Turns the name in a request into a path, and says which folders a model's files may lie in.
class Locator {
 public:
  // Serves what is in the store, and what is under these folders, trying them in order. A folder that is given by a
  // link is wherever the link leads at the time.
  static absl::StatusOr<Locator> UnderRoots(const std::vector<std::string>& roots,
                                            std::shared_ptr<Store> store = nullptr);
  // Serves whatever the process may read, relative to its working folder: for a service inside the user's own process.
  static Locator Anywhere() { return Locator({"/"}, false, nullptr); }

  // Does not follow links: opening the file checks where it really is.
  absl::StatusOr<Location> Find(const std::string& name) const;
  // The same, as if there were no store.
  absl::StatusOr<Location> FindUnderRoots(const std::string& name) const;
  Folders AllowedFor(const Location& location) const;
  // Null if there is none.
  Store* store() const { return store_.get(); }

 private:
  Locator(Folders roots, bool confined, std::shared_ptr<Store> store)
      : roots_(std::move(roots)), confined_(confined), store_(std::move(store)) {}
  Folders RealRoots() const;
  absl::StatusOr<std::string> Normalized(const std::string& name) const;
  absl::StatusOr<Location> FindUpload(const std::string& name) const;

  std::vector<std::filesystem::path> roots_;  // Absolute, but with their links as they were given.
  bool confined_;
  std::shared_ptr<Store> store_;
};

}  // namespace oplens
