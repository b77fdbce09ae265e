#include "core/containers/zip.h"

#include <absl/strings/match.h>

#include "core/base/file_image.h"

// The layout is that of PKWARE's APPNOTE. No library of Debian 12 will do: minizip 1.1 misreads the sizes of zip64, and
// libzip neither links statically nor tells where a member lies.
namespace oplens {
namespace {

constexpr string_view kEndRecordMark = "PK\5\6";
constexpr uint64_t kEndRecordSize = 22;
constexpr uint64_t kMostMembers = 1'000'000;

// The end record is followed only by a comment, whose length it gives.
std::optional<uint64_t> FindEndRecord(FileImage& image) {
  if (image.size() < kEndRecordSize) return std::nullopt;
  // The comment is nearly always empty or short, and what lies before the record may be weights; see ReadHook.
  for (const uint64_t longest_comment : {0, 64, 1024, UINT16_MAX}) {
    const uint64_t start = image.size() - std::min(image.size(), kEndRecordSize + longest_comment);
    const string_view tail = image.Bytes({start, image.size() - start});
    for (size_t at = tail.find(kEndRecordMark); at <= tail.size() - kEndRecordSize;
         at = tail.find(kEndRecordMark, at + 1)) {
      if (at + kEndRecordSize + image.Read<uint16_t>(start + at + 20) == tail.size()) return start + at;
    }
  }
  return std::nullopt;
}

struct ZipDirectory {
  ByteRange entries;
  uint64_t origin;  // That offsets count from: the archive's start, or that of a model to which it was appended.
};

[[noreturn]] void ThrowDamagedDirectory() { ThrowMalformed("the zip archive's directory is damaged"); }

ZipDirectory FindDirectory(FileImage& image, uint64_t end_record) {
  // With zip64, a record with wider fields and its locator come before the end record.
  constexpr uint64_t kWideRecordsSize = 56 + 20;
  const uint64_t wide = end_record - kWideRecordsSize;
  const bool is_wide = end_record >= kWideRecordsSize && image.Bytes({wide, 4}) == "PK\6\6";
  const uint64_t end = is_wide ? wide : end_record;
  const uint64_t size = is_wide ? image.Read<uint64_t>(wide + 40) : image.Read<uint32_t>(end_record + 12);
  const uint64_t offset = is_wide ? image.Read<uint64_t>(wide + 48) : image.Read<uint32_t>(end_record + 16);
  if (size > end) ThrowDamagedDirectory();
  return {{end - size, size}, end - size - offset};
}

// A number that does not fit in its field is in the zip64 block of the entry's extra data, in this order.
void Widen(FileImage& image, ByteRange extra, std::initializer_list<uint64_t*> numbers) {
  constexpr uint16_t kZip64Block = 1;
  for (uint64_t block = extra.offset; block + 4 <= extra.offset + extra.size;) {
    const uint64_t end = block + 4 + image.Read<uint16_t>(block + 2);
    uint64_t next = block + 4;
    for (uint64_t* number : numbers) {
      if (image.Read<uint16_t>(block) != kZip64Block || *number != UINT32_MAX || next + 8 > end) continue;
      *number = image.Read<uint64_t>(next);
      next += 8;
    }
    block = end;
  }
}

// The member's bytes follow a header of its own, which need not be as long as the directory's entry. Returns a problem.
std::string LocateBytes(FileImage& image, ContainerMember& member) {
  constexpr uint64_t kHeaderSize = 30;
  const uint64_t header = member.header;
  if (!ByteRange{header, kHeaderSize}.Within(image.size()) || image.Bytes({header, 4}) != "PK\3\4") {
    return "the archive is damaged: a header is not where the directory says";
  }
  member.stored.offset = header + kHeaderSize + image.Read<uint16_t>(header + 26) + image.Read<uint16_t>(header + 28);
  const bool sizes_clash = member.packing == ContainerMember::Packing::kStored && member.size != member.stored.size;
  return sizes_clash || !member.stored.Within(image.size()) ? "the archive is damaged: a size is wrong" : "";
}

// Moves `entry` on to the next.
ContainerMember ReadEntry(FileImage& image, uint64_t origin, uint64_t& entry) {
  constexpr uint64_t kEntrySize = 46;
  constexpr uint16_t kEncrypted = 1, kDeflateMethod = 8;
  if (image.Bytes({entry, 4}) != "PK\1\2") ThrowDamagedDirectory();
  const auto method = image.Read<uint16_t>(entry + 10);
  ContainerMember member{
      .name = std::string(image.Bytes({entry + kEntrySize, image.Read<uint16_t>(entry + 28)})),
      .size = image.Read<uint32_t>(entry + 24),
      .stored = {0, image.Read<uint32_t>(entry + 20)},
      .header = image.Read<uint32_t>(entry + 42),
      .packing = method == 0 ? ContainerMember::Packing::kStored : ContainerMember::Packing::kDeflate,
      .crc = image.Read<uint32_t>(entry + 16)};
  const ByteRange extra{entry + kEntrySize + member.name.size(), image.Read<uint16_t>(entry + 30)};
  Widen(image, extra, {&member.size, &member.stored.size, &member.header});
  member.header += origin;
  if (image.Read<uint16_t>(entry + 8) & kEncrypted) {
    member.problem = "it is encrypted; unzip it first";
  } else if (method != 0 && method != kDeflateMethod) {
    member.problem = absl::StrCat("it is compressed by method ", method, ", not by deflate; unzip it first");
  } else {
    member.problem = LocateBytes(image, member);
  }
  if (!member.problem.empty()) member.stored = {};
  entry = extra.offset + extra.size + image.Read<uint16_t>(entry + 32);  // A comment ends it.
  return member;
}

}  // namespace

std::vector<ContainerMember> ListZip(const File& file) {
  FileImage image(file);
  const std::optional<uint64_t> end_record = FindEndRecord(image);
  if (!end_record) return {};
  const auto [entries, origin] = FindDirectory(image, *end_record);
  std::vector<ContainerMember> members;
  for (uint64_t entry = entries.offset; entry < entries.offset + entries.size; image.Recycle()) {
    if (members.size() == kMostMembers) {
      throw StatusError(
          absl::ResourceExhaustedError(absl::StrCat("the archive passes the limit of ", kMostMembers, " members")));
    }
    ContainerMember member = ReadEntry(image, origin, entry);
    const bool is_folder = member.name.ends_with('/') && member.size == 0;
    if (!is_folder) members.push_back(std::move(member));
  }
  return members;
}

bool StartsAsZip(string_view head) {
  // MediaPipe puts zeros in front, so that the first member is aligned.
  constexpr size_t kMostPadding = 64;
  const size_t start = head.find_first_not_of('\0');
  return start <= kMostPadding &&
         (absl::StartsWith(head.substr(start), "PK\3\4") || absl::StartsWith(head, kEndRecordMark));
}

}  // namespace oplens
