#include "server/store/verify.h"

#include <fstream>

#include "server/store/upload.h"

namespace oplens {

namespace fs = std::filesystem;

absl::Status VerifyModelFolder(const fs::path& folder, string_view digest, const Interrupt& interrupt) {
  std::map<std::string, std::string> hashes;
  uint64_t bytes = 0;
  std::string piece(256 << 10, '\0');
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    const std::string path = entry->path().lexically_relative(folder);
    if (std::error_code ignored; path == kRecordFileName || !entry->is_regular_file(ignored)) continue;
    Sha256 hash;
    std::ifstream file(entry->path(), std::ios::binary);
    while (const auto count = static_cast<size_t>(file.read(piece.data(), std::ssize(piece)).gcount())) {
      OPLENS_RETURN_IF_ERROR(interrupt());
      hash.Add({piece.data(), count});
      bytes += count;
    }
    hashes[path] = hash.Finish();
  }
  const absl::StatusOr<StoreRecord> record = StoreRecord::Read(folder);
  const auto main = hashes.extract(kMainFileName);
  if (main && record.ok() && record->bytes == bytes && ModelDigest(main.mapped(), hashes) == digest) {
    return absl::OkStatus();
  }
  return absl::DataLossError("the store's copy of this model is damaged; push it again");
}

}  // namespace oplens
