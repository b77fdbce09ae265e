#pragma once

#include "core/base/file.h"

namespace oplens {

// Turns the name in a request into a path, and says which folders a model's files may lie in.
class Locator {
 public:
  // Serves what is under these folders, trying them in order.
  static absl::StatusOr<Locator> UnderRoots(const std::vector<std::string>& roots);
  // Serves whatever the process may read, relative to its working folder: for a service inside the user's own process.
  static Locator Anywhere() { return Locator({"/"}, false); }

  // Does not follow links: opening the file checks where it really is, against `allowed`.
  absl::StatusOr<std::filesystem::path> Find(const std::string& name) const;
  const Folders& allowed() const { return roots_; }

 private:
  Locator(Folders roots, bool confined) : roots_(std::move(roots)), confined_(confined) {}

  Folders roots_;
  bool confined_;
};

}  // namespace oplens
