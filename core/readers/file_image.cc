#include "core/readers/file_image.h"

#include <sys/mman.h>

namespace oplens {

FileImage::FileImage(const File& file) : file_(&file), size_(file.size()), loaded_(size_ / kBlockSize + 1) {
  // Address space only: a page takes memory once it is written.
  void* space = mmap(nullptr, size_ + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (space == MAP_FAILED) throw StatusError(absl::ResourceExhaustedError("no address space for a file of this size"));
  madvise(space, size_ + 1, MADV_NOHUGEPAGE);  // A huge page would make each block between weights cost 2 MB.
  data_ = static_cast<const char*>(space);
}

FileImage::FileImage(string_view bytes)
    : data_(bytes.data()), size_(bytes.size()), loaded_(size_ / kBlockSize + 1, 1) {}

FileImage::~FileImage() {
  if (file_) munmap(const_cast<char*>(data_), size_ + 1);
}

void FileImage::Load(uint64_t first_block, uint64_t last_block) {
  for (uint64_t block = first_block; block <= last_block; ++block) {
    if (loaded_[block]) continue;
    const uint64_t offset = block * kBlockSize;
    const std::span<char> target(const_cast<char*>(data_) + offset, std::min(kBlockSize, size_ - offset));
    madvise(target.data(), target.size(), MADV_POPULATE_WRITE);  // Cheaper than a fault for each page.
    if (absl::Status status = file_->Read(offset, target); !status.ok()) throw StatusError(std::move(status));
    loaded_[block] = 1;
  }
}

void FileImage::ThrowPastEnd(ByteRange range) const {
  ThrowMalformed("the file is cut off or damaged: it refers to ", range.size, " bytes at offset ", range.offset,
                 ", but has only ", size_);
}

}  // namespace oplens
