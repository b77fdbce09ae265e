#include "core/readers/tflite/metadata.h"

// A zip archive ends with a directory of its files, and then a record that gives the directory's size. Offsets in it
// may count from the archive or from the model, so the directory is found by its size.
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

// Gives `visit` the offset of each entry of the directory, and its file's name.
void ForEachEntry(FileImage& image, ByteRange directory, absl::FunctionRef<void(uint64_t, string_view)> visit) {
  for (uint64_t entry = directory.offset; entry < directory.offset + directory.size;) {
    if (image.Bytes({entry, 4}) != "PK\1\2") ThrowMalformed("its directory is damaged");
    const string_view name = image.Bytes({entry + kEntrySize, image.Read<uint16_t>(entry + 28)});
    visit(entry, name);
    // An extra field and a comment follow the name.
    entry += kEntrySize + name.size() + image.Read<uint16_t>(entry + 30) + image.Read<uint16_t>(entry + 32);
  }
}

}  // namespace

void ReadAttachments(const ModelFile& file) {
  FileImage& image = file.image;
  const std::optional<uint64_t> end_record = FindEndRecord(image);
  if (!end_record) return;
  std::vector<Metadata::Attachment> attachments;
  ForEachEntry(image, FindDirectory(image, *end_record), [&](uint64_t entry, string_view name) {
    const uint32_t size = image.Read<uint32_t>(entry + 24);
    if (size == UINT32_MAX) ThrowMalformed("it holds a file of 4 GB or more");
    file.builder.Spend(kEntrySize + name.size());
    attachments.push_back({std::string(name), size});
  });
  file.builder.metadata().attachments = std::move(attachments);
}

std::vector<StoredAttachment> LocateAttachments(FileImage& image) {
  constexpr uint64_t kHeaderSize = 30;
  const std::optional<uint64_t> end_record = FindEndRecord(image);
  if (!end_record) return {};
  const ByteRange directory = FindDirectory(image, *end_record);
  const uint64_t origin = directory.offset - image.Read<uint32_t>(*end_record + 16);  // That offsets count from.
  std::vector<StoredAttachment> attachments;
  ForEachEntry(image, directory, [&](uint64_t entry, string_view name) {
    const uint64_t header = origin + image.Read<uint32_t>(entry + 42);
    if (image.Bytes({header, 4}) != "PK\3\4") ThrowMalformed("its directory is damaged");
    const uint64_t start = header + kHeaderSize + image.Read<uint16_t>(header + 26) + image.Read<uint16_t>(header + 28);
    attachments.push_back({std::string(name), header, image.Checked({start, image.Read<uint32_t>(entry + 20)})});
  });
  return attachments;
}

}  // namespace oplens::tflite
