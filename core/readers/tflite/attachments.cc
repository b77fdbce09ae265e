#include "core/readers/tflite/metadata.h"

// A zip archive ends with a directory of its files, and then a record that gives the directory's size. Offsets in it
// may count from the archive or from the model, so only sizes are used.
namespace oplens::tflite {
namespace {

constexpr uint64_t kEndRecordSize = 22;
constexpr uint64_t kEntrySize = 46;

// The end record is followed only by a comment, whose length it gives.
std::optional<uint64_t> FindEndRecord(FileImage& image) {
  if (image.size() < kEndRecordSize) return std::nullopt;
  const uint64_t start = image.size() - std::min(image.size(), kEndRecordSize + UINT16_MAX);
  const string_view tail = image.Bytes({start, image.size() - start});
  constexpr string_view kMark = "PK\5\6";
  for (size_t at = tail.find(kMark); at <= tail.size() - kEndRecordSize; at = tail.find(kMark, at + 1)) {
    if (at + kEndRecordSize + image.Read<uint16_t>(start + at + 20) == tail.size()) return start + at;
  }
  return std::nullopt;
}

ByteRange FindDirectory(FileImage& image, uint64_t end_record) {
  // After a model of some gigabytes come two more records, with wider fields.
  constexpr uint64_t kWideRecordsSize = 56 + 20;
  const uint64_t wide = end_record - kWideRecordsSize;
  const bool is_wide = end_record >= kWideRecordsSize && image.Bytes({wide, 4}) == "PK\6\6";
  const uint64_t size = is_wide ? image.Read<uint64_t>(wide + 40) : image.Read<uint32_t>(end_record + 12);
  return image.Checked({(is_wide ? wide : end_record) - size, size});
}

}  // namespace

void ReadAttachments(const ModelFile& file) {
  FileImage& image = file.image;
  const std::optional<uint64_t> end_record = FindEndRecord(image);
  if (!end_record) return;
  const ByteRange directory = FindDirectory(image, *end_record);
  std::vector<Metadata::Attachment> attachments;
  for (uint64_t entry = directory.offset; entry < directory.offset + directory.size;) {
    if (image.Bytes({entry, 4}) != "PK\1\2") ThrowMalformed("its directory is damaged");
    const uint32_t size = image.Read<uint32_t>(entry + 24);
    if (size == UINT32_MAX) ThrowMalformed("it holds a file of 4 GB or more");
    const string_view name = image.Bytes({entry + kEntrySize, image.Read<uint16_t>(entry + 28)});
    file.builder.Spend(kEntrySize + name.size());
    attachments.push_back({std::string(name), size});
    // An extra field and a comment follow the name.
    entry += kEntrySize + name.size() + image.Read<uint16_t>(entry + 30) + image.Read<uint16_t>(entry + 32);
  }
  file.builder.metadata().attachments = std::move(attachments);
}

}  // namespace oplens::tflite
