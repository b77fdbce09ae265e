#pragma once

#include <cstring>
#include <vector>

#include "core/base/file.h"
#include "core/base/text.h"

namespace oplens {

// A private copy of just those parts of a file that a reader looks at, each at its own offset. Weights are never
// looked at, so they cost nothing; and bytes that were checked cannot change afterwards, as those of a mapping can.
// Reads throw StatusError when they pass the end. Views last as long as the image.
class FileImage {
 public:
  explicit FileImage(const File& file);
  // An image of bytes that are already in memory, and that outlive it.
  explicit FileImage(string_view bytes);
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;
  ~FileImage();

  uint64_t size() const { return size_; }

  string_view Bytes(ByteRange range) {
    if (!range.Within(size_)) ThrowPastEnd(range);
    const uint64_t first = range.offset / kBlockSize;
    const uint64_t last = (range.offset + range.size) / kBlockSize;
    if (first != last || !loaded_[first]) Load(first, last);
    return {data_ + range.offset, range.size};
  }
  // The first `most` bytes, or all if there are fewer.
  string_view Head(uint64_t most) { return Bytes({0, std::min(most, size_)}); }

  template <typename T>
  T Read(uint64_t offset) {
    T value;
    std::memcpy(&value, Bytes({offset, sizeof value}).data(), sizeof value);
    return value;
  }

  // Checks a range that will not be read now, such as a constant's.
  ByteRange Checked(ByteRange range) const {
    if (!range.Within(size_)) ThrowPastEnd(range);
    return range;
  }

 private:
  static constexpr uint64_t kBlockSize = 16 << 10;

  void Load(uint64_t first_block, uint64_t last_block);
  [[noreturn]] void ThrowPastEnd(ByteRange range) const;

  const File* file_ = nullptr;
  const char* data_;
  uint64_t size_;
  std::vector<uint8_t> loaded_;
};

}  // namespace oplens
