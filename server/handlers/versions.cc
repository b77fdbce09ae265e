#include "server/handlers/versions.h"

namespace oplens {

std::string CacheKeyOf(const LoadedModel& loaded) {
  uint64_t hash = 0;
  const auto add = [&](const FileStamp& stamp) {
    hash = absl::HashOf(hash, stamp.device, stamp.inode, stamp.size, stamp.modified_ns, stamp.changed_ns);
  };
  const FileSet& files = *loaded.model().files();
  add(files.main().stamp());
  for (const FileSet::SideFile& file : files.side_files()) add(file.stamp.value_or(FileStamp()));
  return absl::StrCat(hash);
}

}  // namespace oplens
