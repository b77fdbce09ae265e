#pragma once

#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "core/base/file.h"
#include "core/base/text.h"

namespace oplens {

// A private copy of just those parts of a file that a reader looks at. Weights are never looked at, so they cost
// nothing; and bytes that were checked cannot change afterwards, as those of a mapping can. Reads throw StatusError
// when they pass the end. Views last until Recycle, or else as long as the image.
class FileImage {
 public:
  explicit FileImage(const File& file);
  // An image of bytes that are already in memory, and that outlive it.
  explicit FileImage(string_view bytes);
  FileImage(const FileImage&) = delete;
  FileImage& operator=(const FileImage&) = delete;
  ~FileImage();

  // Null for an image of bytes in memory.
  const File* file() const { return file_; }
  uint64_t size() const { return size_; }

  string_view Bytes(ByteRange range) {
    if (!range.Within(size_)) ThrowPastEnd(range);
    const char* block = blocks_[range.offset / kBlockSize];
    const uint64_t start = range.offset % kBlockSize;
    return {block && start + range.size <= kBlockSize + kOverlap ? block + start : Load(range), range.size};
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

  // Says that no view is in use, so that later reads may reuse the memory of earlier ones. That costs a fraction of
  // touching fresh memory.
  void Recycle() {
    if (held_.size() >= kBlocksWorthRecycling) ForgetBlocks();
  }

 private:
  static constexpr uint64_t kBlockSize = 16 << 10;
  static constexpr uint64_t kOverlap = 512;  // A block runs on into the next, so that a short range is always in one.
  static constexpr size_t kBlocksWorthRecycling = 32;
  using Buffer = std::unique_ptr<char[]>;

  explicit FileImage(uint64_t size);

  const char* Load(ByteRange range);
  const char* LoadLong(ByteRange range);
  void Fill(uint64_t offset, char* target, uint64_t most);
  void ForgetBlocks();
  [[noreturn]] void ThrowPastEnd(ByteRange range) const;

  const File* file_ = nullptr;
  uint64_t size_;
  uint64_t bytes_read_ = 0;
  std::unique_ptr<const char*[], decltype(&std::free)> blocks_;  // Null for one that is not loaded.
  std::vector<std::pair<uint64_t, Buffer>> held_;
  std::vector<Buffer> spare_;
  // A range too long for a block is copied to its own offset here, so that no byte is held more than twice.
  const char* whole_ = nullptr;
  std::vector<bool> in_whole_;
};

}  // namespace oplens
