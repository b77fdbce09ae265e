#pragma once

#include "core/base/file.h"

namespace oplens {

class Store;

struct Location {
  // The file that holds the graph, which for a SavedModel lies inside `path`.
  std::filesystem::path MainFile() const;

  std::string path;                // Not a std::filesystem::path, since parsing one would be a tenth of a warm call.
  const Folders* roots = nullptr;  // Null for an upload.
};

// Differs between versions of a file, and is the same on every machine that mounts it.
uint64_t VersionOf(const FileStamp& stamp);

// Turns the name in a request into a path, and says which folders a model's files may lie in.
class Locator {
 public:
  // Serves what is under these folders, trying them in order, and then what is in the store.
  static absl::StatusOr<Locator> UnderRoots(const std::vector<std::string>& roots,
                                            std::shared_ptr<Store> store = nullptr);
  // Serves whatever the process may read, relative to its working folder: for a service inside the user's own process.
  static Locator Anywhere() { return Locator({"/"}, false, nullptr); }

  // Does not follow links: opening the file checks where it really is.
  absl::StatusOr<Location> Find(const std::string& name) const;
  // Null if there is none.
  Store* store() const { return store_.get(); }

 private:
  Locator(Folders roots, bool confined, std::shared_ptr<Store> store)
      : roots_(std::move(roots)), confined_(confined), store_(std::move(store)) {}
  absl::StatusOr<std::string> Normalized(const std::string& name) const;
  absl::StatusOr<Location> FindUpload(const std::string& name) const;

  Folders roots_;
  bool confined_;
  std::shared_ptr<Store> store_;
};

}  // namespace oplens
