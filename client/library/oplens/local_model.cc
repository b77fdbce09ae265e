#include "oplens/local_model.h"

#include <fstream>

#include "oplens/digest.h"

namespace oplens {

absl::Status LocalModel::Stream(const std::string& path, absl::FunctionRef<bool(absl::string_view)> take) const {
  std::string piece(256 << 10, '\0');
  std::ifstream file(folder_ / path, std::ios::binary);
  while (file.read(piece.data(), std::ssize(piece)).gcount() > 0) {
    if (!take({piece.data(), static_cast<size_t>(file.gcount())})) return absl::OkStatus();
  }
  return file.eof() ? absl::OkStatus() : absl::ErrnoToStatus(errno, (folder_ / path).native());
}

// Returns its hash.
absl::StatusOr<std::string> LocalModel::AddPart(const std::string& path) {
  Part& part = parts_.emplace_back(Part{path});
  Sha256 hash;
  absl::Status status = Stream(path, [&](absl::string_view piece) {
    hash.Add(piece);
    part.bytes += piece.size();
    return true;
  });
  if (!status.ok()) return status;
  bytes_ += part.bytes;
  return hash.Finish();
}

absl::StatusOr<LocalModel> LocalModel::Read(const std::filesystem::path& main_file,
                                            const std::set<std::string>& side_files) {
  LocalModel model;
  model.folder_ = main_file.parent_path();
  const absl::StatusOr<std::string> main_hash = model.AddPart(main_file.filename());
  if (!main_hash.ok()) return main_hash.status();
  std::map<std::string, std::string> side_hashes;
  for (const std::string& path : side_files) {
    const absl::StatusOr<std::string> hash = model.AddPart(path);
    if (!hash.ok()) return hash.status();
    side_hashes[path] = *hash;
  }
  model.digest_ = ModelDigest(*main_hash, side_hashes);
  return model;
}

}  // namespace oplens
