#pragma once

#include "core/ir/model.h"

namespace oplens::matching {

// Reads constants through one window on the file, so that many small neighbours cost one system call.
class ConstantReader {
 public:
  static constexpr size_t kMostBytes = 64 << 10;

  explicit ConstantReader(const Model& model) : model_(model) {}

  // Up to kMostBytes of the stored bytes from `offset` on; good until the next call.
  absl::StatusOr<std::span<const char>> Read(const Constant& constant, uint64_t offset, size_t most = kMostBytes);

  // The sum of the hashes of the elements in the first `most` bytes, which a change of layout leaves as it is. 0 if
  // they cannot be read.
  uint64_t Digest(const Constant& constant, uint64_t most);

 private:
  const Model& model_;
  std::string window_;
  FileId file_ = kInModel;
  uint64_t start_ = 0;
};

// The bytes that a digest takes as one element.
size_t DigestWidth(const Model& model, const Constant& constant);

}  // namespace oplens::matching
