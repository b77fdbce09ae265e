#pragma once

#include "core/support/profile.h"
#include "server/models/once_cache.h"

namespace oplens {

// The backend profiles that a server knows: those built in, and its operator's own. Thread-safe once they are added.
class BackendLibrary {
 public:
  using Handle = std::shared_ptr<const Profile>;

  // Adds every .json file in the folder. The error names the file and the rule.
  absl::Status AddFolder(const std::filesystem::path& folder);

  // By backend, newest release first.
  std::vector<const ProfileInfo*> All() const;
  // The newest release of each backend that takes the format.
  std::vector<const ProfileInfo*> NewestFor(const Dialect& format) const;

  // A name without a release means the newest. The error names the backends that there are.
  absl::StatusOr<Handle> Find(string_view name) const;
  // A profile that came with a request. The same text gives the same object, so its results can be cached.
  absl::StatusOr<Handle> Parse(string_view text, string_view file, const Interrupt& interrupt);

 private:
  static constexpr size_t kMostParsed = 32;

  std::span<const ProfileInfo> infos() const;

  std::vector<Handle> added_;
  std::vector<ProfileInfo> infos_;  // Empty until a folder is added, so that starting costs nothing.
  OnceCache parsed_{kMostParsed};
};

}  // namespace oplens
