#include "core/containers/member.h"

#include <absl/cleanup/cleanup.h>
#include <zlib.h>

#include "core/containers/c_arrays.h"

namespace oplens {
namespace {

constexpr uint64_t kAll = UINT64_MAX;

std::string ReadRange(const File& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  if (absl::Status status = file.Read(offset, bytes); !status.ok()) throw StatusError(std::move(status));
  return bytes;
}

}  // namespace

Expander::Expander(const File& file, uint64_t most_bytes, Interrupt interrupt)
    : limit_(std::min(most_bytes, kBytesForAnyFile + kBytesPerFileByte * file.stamp().size)),
      interrupt_(std::move(interrupt)) {}

void Expander::CheckRoomFor(uint64_t bytes, string_view lead) const {
  if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
  if (bytes <= limit_ - used_) return;
  throw StatusError(absl::ResourceExhaustedError(
      absl::StrCat(lead, "expands past the limit of ", limit_ >> 20, " MiB for a file of its size; unpack it first")));
}

void Expander::Spend(uint64_t bytes) {
  CheckRoomFor(bytes);
  used_ += bytes;
}

std::string Expander::Contents(const File& container, const ContainerMember& member) {
  // The size in a gzip file's last bytes is any number at all if its real end is missing.
  const bool is_hint = member.packing == ContainerMember::Packing::kGzip;
  if (member.problem.empty()) CheckRoomFor(member.size, is_hint ? "it is cut off, or " : "it ");
  std::string bytes = Expand(container, member, kAll);
  const bool is_intact = member.packing != ContainerMember::Packing::kDeflate ||
                         (bytes.size() == member.size &&
                          crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == member.crc);
  if (!is_intact) ThrowMalformed("the archive is damaged: a size or checksum is wrong");
  return bytes;
}

std::string Expander::Head(const File& container, const ContainerMember& member, uint64_t bytes) {
  return Expand(container, member, bytes);
}

std::string Expander::Expand(const File& container, const ContainerMember& member, uint64_t enough) {
  if (!member.problem.empty()) ThrowMalformed(member.problem);
  std::string bytes;
  if (member.packing == ContainerMember::Packing::kStored) {
    bytes = ReadRange(container, member.stored.offset, std::min(member.stored.size, enough));
  } else if (member.packing == ContainerMember::Packing::kCNumbers) {
    bytes = ParseCNumbers(ReadRange(container, member.stored.offset, member.stored.size)).value_or("");
  } else {
    bytes = Inflate(container, member, enough);
  }
  Spend(bytes.size());
  return bytes;
}

std::string Expander::Inflate(const File& container, const ContainerMember& member, uint64_t enough) {
  constexpr uint64_t kChunk = 256 << 10;
  constexpr int kWithGzipHeader = 16;
  const bool is_gzip = member.packing == ContainerMember::Packing::kGzip;
  z_stream stream{};
  if (inflateInit2(&stream, is_gzip ? MAX_WBITS + kWithGzipHeader : -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  const absl::Cleanup end = [&] { inflateEnd(&stream); };

  std::string in, out, chunk(std::min(kChunk, enough), '\0');
  if (enough == kAll) out.reserve(member.size);
  uint64_t read = 0;
  const auto refill = [&] {
    if (stream.avail_in > 0) return;
    in = ReadRange(container, member.stored.offset + read, std::min<uint64_t>(chunk.size(), member.stored.size - read));
    read += in.size();
    stream.next_in = reinterpret_cast<Bytef*>(in.data());
    stream.avail_in = in.size();
  };
  while (out.size() < enough) {
    refill();
    stream.next_out = reinterpret_cast<Bytef*>(chunk.data());
    stream.avail_out = chunk.size();
    const int result = inflate(&stream, Z_NO_FLUSH);
    if (result == Z_BUF_ERROR) ThrowMalformed("the compressed data is cut off");
    if (result != Z_OK && result != Z_STREAM_END) {
      ThrowMalformed("the compressed data is damaged: ", stream.msg ? stream.msg : "it cannot be expanded");
    }
    const size_t produced = chunk.size() - stream.avail_out;
    CheckRoomFor(out.size() + produced);
    out.append(chunk, 0, produced);
    if (result != Z_STREAM_END) continue;
    // A gzip file may be several streams in a row, as bgzip writes it, and may be padded with zeros.
    refill();
    if (!is_gzip || stream.avail_in == 0 || *stream.next_in == 0) break;
    inflateReset(&stream);
  }
  return out;
}

}  // namespace oplens
