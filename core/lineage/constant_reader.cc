#include "core/lineage/constant_reader.h"

#include "core/lineage/hash.h"

namespace oplens::matching {

absl::StatusOr<std::span<const char>> ConstantReader::Read(const Constant& constant, uint64_t offset, size_t most) {
  const uint64_t size = std::min({constant.bytes.size - offset, uint64_t{most}, uint64_t{kMostBytes}});
  const uint64_t first = constant.bytes.offset + offset;
  if (size == 0) return std::span<const char>();
  if (constant.file == kInModel) return model_.copied_bytes({first, size});
  if (constant.file != file_ || first < start_ || first + size > start_ + window_.size()) {
    // Aligned, because some writers store constants last to first. A side file's size is not known here.
    constexpr uint64_t kBlock = 16 << 10;
    const bool widens = constant.file == kMainFile && size < kBlock;
    start_ = widens ? first / kBlock * kBlock : first;
    const uint64_t end = widens ? std::min(start_ + 2 * kBlock, model_.files()->main().size()) : 0;
    window_.resize(std::max(end, first + size) - start_);
    file_ = kInModel;
    OPLENS_RETURN_IF_ERROR(model_.files()->Read(constant.file, start_, window_));
    file_ = constant.file;
  }
  return std::span<const char>(window_).subspan(first - start_, size);
}

uint64_t ConstantReader::Digest(const Constant& constant, uint64_t most) {
  const size_t width = DigestWidth(model_, constant);
  most = std::min(most, constant.bytes.size);
  uint64_t digest = 0;
  for (uint64_t offset = 0; offset < most; offset += kMostBytes) {
    const absl::StatusOr<std::span<const char>> bytes = Read(constant, offset, most - offset);
    if (!bytes.ok()) return 0;
    for (size_t at = 0; at + width <= bytes->size(); at += width) {
      uint64_t bits = 0;
      for (size_t i = 0; i < width; ++i) bits = bits << 8 | static_cast<uint8_t>((*bytes)[at + i]);
      digest += StableHash(bits);
    }
  }
  return digest;
}

size_t DigestWidth(const Model& model, const Constant& constant) {
  return std::clamp(Info(model[constant.type].element).bits / 8, 1, 8);
}

}  // namespace oplens::matching
