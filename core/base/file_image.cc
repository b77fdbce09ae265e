#include "core/base/file_image.h"

#include <sys/mman.h>

namespace oplens {

// calloc, because it leaves the pages of a large table untouched.
FileImage::FileImage(uint64_t size)
    : size_(size), blocks_(static_cast<const char**>(std::calloc(size / kBlockSize + 1, sizeof(char*))), std::free) {
  if (!blocks_) throw std::bad_alloc();
}

FileImage::FileImage(const File& file) : FileImage(file.size()) { file_ = &file; }

FileImage::FileImage(string_view bytes) : FileImage(uint64_t{bytes.size()}) {
  whole_ = bytes.empty() ? "" : bytes.data();
  for (uint64_t block = 0; block <= size_ / kBlockSize; ++block) blocks_[block] = whole_ + block * kBlockSize;
}

FileImage::~FileImage() {
  if (file_ && whole_) munmap(const_cast<char*>(whole_), size_);
}

void FileImage::Fill(uint64_t offset, char* target, uint64_t most) {
  const std::span<char> bytes(target, std::min(most, size_ - offset));
  if (absl::Status status = file_->Read(offset, bytes, ReadPurpose::kStructure); !status.ok())
    throw StatusError(std::move(status));
  bytes_read_ += bytes.size();
}

const char* FileImage::Load(ByteRange range) {
  if (!file_) return whole_ + range.offset;
  const uint64_t block = range.offset / kBlockSize;
  const uint64_t start = range.offset % kBlockSize;
  if (start + range.size > kBlockSize + kOverlap || file_->hook()) return LoadLong(range);
  if (spare_.empty()) spare_.push_back(std::make_unique_for_overwrite<char[]>(kBlockSize + kOverlap));
  Fill(block * kBlockSize, spare_.back().get(), kBlockSize + kOverlap);
  blocks_[block] = held_.emplace_back(block, std::move(spare_.back())).second.get();
  spare_.pop_back();
  return blocks_[block] + start;
}

const char* FileImage::LoadLong(ByteRange range) {
  constexpr uint64_t kPageSize = 4 << 10;
  if (!whole_) {
    // Address space only: a page takes memory once it is written.
    void* space = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED)
      throw StatusError(absl::ResourceExhaustedError("no address space for a file of this size"));
    madvise(space, size_, MADV_NOHUGEPAGE);  // A huge page would make each range between weights cost 2 MB.
    whole_ = static_cast<const char*>(space);
    in_whole_.resize(size_ / kPageSize + 1);
  }
  if (file_->hook()) {  // It must hear of each range that is used, and of no byte beside it.
    Fill(range.offset, const_cast<char*>(whole_) + range.offset, range.size);
    return whole_ + range.offset;
  }
  const uint64_t end = (range.offset + range.size + kPageSize - 1) / kPageSize;
  for (uint64_t page = range.offset / kPageSize; page < end; ++page) {
    const uint64_t first = page;
    while (page < end && !in_whole_[page]) ++page;
    if (page == first) continue;
    Fill(first * kPageSize, const_cast<char*>(whole_) + first * kPageSize, (page - first) * kPageSize);
    std::fill(in_whole_.begin() + first, in_whole_.begin() + page, true);
  }
  return whole_ + range.offset;
}

void FileImage::ForgetBlocks() {
  // A file whose parts are scattered would be read over and over, so past this it is kept instead.
  constexpr uint64_t kMostPasses = 3;
  if (bytes_read_ / kMostPasses > size_) return;
  for (auto& [block, buffer] : held_) {
    blocks_[block] = nullptr;
    spare_.push_back(std::move(buffer));
  }
  held_.clear();
}

void FileImage::ThrowPastEnd(ByteRange range) const {
  ThrowMalformed("the file is cut off or damaged: it refers to ", range.size, " bytes at offset ", range.offset,
                 ", but has only ", size_);
}

}  // namespace oplens
