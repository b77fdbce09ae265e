#include "server/handlers/versions.h"

namespace oplens {

std::string CacheKeyOf(const LoadedModel& loaded) {
  uint64_t side_files = 0;
  for (const FileSet::SideFile& file : loaded.model().files()->side_files()) {
    const FileStamp stamp = file.stamp.value_or(FileStamp());
    side_files = absl::HashOf(side_files, stamp.device, stamp.inode, stamp.size, stamp.modified_ns, stamp.changed_ns);
  }
  return absl::StrCat(loaded.version(), "-", side_files);
}

}  // namespace oplens
