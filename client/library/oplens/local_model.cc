#include "oplens/local_model.h"

#include <algorithm>
#include <fstream>

#include "oplens/digest.h"

namespace oplens {

uint64_t LocalModel::Part::bytes_to_send() const {
  uint64_t left = bytes;
  for (const Range& gap : gaps) left -= gap.bytes;
  return left;
}

uint64_t LocalModel::bytes() const {
  uint64_t total = 0;
  for (const Part& part : parts_) total += part.bytes;
  return total;
}

uint64_t LocalModel::bytes_to_send() const {
  uint64_t total = 0;
  for (const Part& part : parts_) total += part.bytes_to_send();
  return total;
}

absl::Status LocalModel::Stream(const Part& part, Visitor take) const {
  return Stream(part, take, [](uint64_t) {});
}

absl::Status LocalModel::Stream(const Part& part, Visitor take, absl::FunctionRef<void(uint64_t)> skip) const {
  std::string piece(std::min<uint64_t>(part.bytes, 256 << 10), '\0');
  std::ifstream file(folder_ / part.path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, (folder_ / part.path).native());
  auto gap = part.gaps.begin();
  for (uint64_t offset = 0; offset < part.bytes;) {
    const uint64_t stop = gap == part.gaps.end() ? part.bytes : gap->offset;
    if (offset == stop) {
      skip(gap->bytes);
      offset += (gap++)->bytes;
      file.seekg(static_cast<std::streamoff>(offset));
      continue;
    }
    const size_t size = std::min<uint64_t>(piece.size(), stop - offset);
    if (!file.read(piece.data(), static_cast<std::streamsize>(size))) {
      return file.eof() ? absl::AbortedError(part.path + ": the file changed while it was being read")
                        : absl::ErrnoToStatus(errno, (folder_ / part.path).native());
    }
    if (!take({piece.data(), size})) break;
    offset += size;
  }
  return absl::OkStatus();
}

absl::Status LocalModel::AddPart(const std::string& path, const std::vector<Range>* ranges) {
  std::error_code error;
  Part& part = parts_.emplace_back(Part{path, std::filesystem::file_size(folder_ / path, error)});
  if (error) return absl::ErrnoToStatus(error.value(), (folder_ / path).native());
  if (!ranges) return absl::OkStatus();
  uint64_t end = 0;
  for (const auto& [offset, bytes] : *ranges) {
    if (offset < end || offset > part.bytes || bytes > part.bytes - offset) {
      return absl::InvalidArgumentError(path + ": the ranges must ascend, and lie inside the file");
    }
    if (offset > end) part.gaps.push_back({end, offset - end});
    end = offset + bytes;
  }
  if (end < part.bytes) part.gaps.push_back({end, part.bytes - end});
  return absl::OkStatus();
}

absl::Status LocalModel::ComputeDigest() {
  std::string main_hash;
  std::map<std::string, std::string> side_hashes;
  for (const Part& part : parts_) {
    Sha256 hash;
    const auto take = [&](absl::string_view piece) {
      hash.Add(piece);
      return true;
    };
    if (absl::Status status = Stream(part, take, [&](uint64_t gap) { hash.AddZeros(gap); }); !status.ok())
      return status;
    (&part == &parts_.front() ? main_hash : side_hashes[part.path]) = hash.Finish();
  }
  digest_ = ModelDigest(main_hash, side_hashes);
  return absl::OkStatus();
}

absl::StatusOr<LocalModel> LocalModel::Read(const std::filesystem::path& main_file,
                                            const std::set<std::string>& side_files) {
  LocalModel model;
  model.folder_ = main_file.parent_path();
  absl::Status status = model.AddPart(main_file.filename(), nullptr);
  for (const std::string& path : side_files) status.Update(model.AddPart(path, nullptr));
  if (status.ok()) status = model.ComputeDigest();
  if (!status.ok()) return status;
  return model;
}

absl::StatusOr<LocalModel> LocalModel::ReadRanges(const std::filesystem::path& main_file,
                                                  const std::map<std::string, std::vector<Range>>& side_files) {
  LocalModel model;
  model.folder_ = main_file.parent_path();
  absl::Status status = model.AddPart(main_file.filename(), nullptr);
  for (const auto& [path, ranges] : side_files) status.Update(model.AddPart(path, &ranges));
  if (status.ok()) status = model.ComputeDigest();
  if (!status.ok()) return status;
  return model;
}

}  // namespace oplens
