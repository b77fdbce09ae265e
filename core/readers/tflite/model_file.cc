#include "core/readers/tflite/model_file.h"

namespace oplens::tflite {

std::optional<ByteRange> ModelFile::Data(const Table& table, FieldId vector, FieldId offset) const {
  const ByteRange inside = table.Range(vector);
  // The converter writes an offset of 1 to reserve the field, and leaves it there if it has no data.
  if (const uint64_t outside = table.Get<uint64_t>(offset); inside.size == 0 && outside > 1) {
    return image.Checked({outside, table.Get<uint64_t>(offset + 1)});
  }
  return table.Has(vector) ? std::optional(inside) : std::nullopt;
}

std::optional<ByteRange> ModelFile::Buffer(uint32_t index) const {
  return Data(buffers.At(index, "buffer"), buffer_field::kData, buffer_field::kOffset);
}

std::string ModelFile::Text(const Table& table, FieldId field) const {
  const string_view text = table.Bytes(field);
  builder.Spend(sizeof(std::string) + text.size());
  return std::string(text);
}

void ModelFile::Warn(std::string warning) const {
  constexpr size_t kMostWarnings = 100;
  std::vector<std::string>& warnings = builder.metadata().warnings;
  if (warnings.size() < kMostWarnings) warnings.push_back(std::move(warning));
}

void ModelFile::ReadOrWarn(string_view part, absl::FunctionRef<void()> read) const {
  constexpr uint64_t kCostOfThrowing = 4096;
  try {
    read();
  } catch (const StatusError& error) {
    if (!IsMalformed(error)) throw;
    builder.Spend(kCostOfThrowing);
    Warn(absl::StrCat(part, " is ignored: ", error.status.message()));
  }
}

}  // namespace oplens::tflite
