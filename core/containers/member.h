#pragma once

#include <string>

#include "core/base/file.h"
#include "core/base/interrupt.h"
#include "core/base/text.h"

namespace oplens {

// One of the things that a container holds.
struct ContainerMember {
  enum class Packing : uint8_t { kStored, kDeflate, kGzip, kCNumbers };

  std::string name;     // Empty if the container can hold only one thing.
  uint64_t size = 0;    // Once expanded. For gzip it is only a hint.
  ByteRange stored;     // In the container. With kStored, these are the member's very bytes.
  uint64_t header = 0;  // Where the container's own record in front of them starts.
  Packing packing = Packing::kStored;
  uint32_t crc = 0;     // For kDeflate.
  std::string problem;  // Why it cannot be read, if it cannot: "it is encrypted".
};

// Expands the members of one file on disk, however deeply they are nested, within a limit on their total size.
// Methods throw StatusError.
class Expander {
 public:
  // docs/limits.md states these.
  static constexpr uint64_t kBytesForAnyFile = 256 << 20;
  static constexpr uint64_t kBytesPerFileByte = 100;

  Expander(const File& file, uint64_t most_bytes, Interrupt interrupt = NeverInterrupt);

  std::string Contents(const File& container, const ContainerMember& member);
  // About the first `bytes` of the contents. They are not checked against a checksum.
  std::string Head(const File& container, const ContainerMember& member, uint64_t bytes);
  // Counts other work against the limit, since many members can share the same bytes.
  void Spend(uint64_t bytes);

 private:
  std::string Expand(const File& container, const ContainerMember& member, uint64_t enough);
  std::string Inflate(const File& container, const ContainerMember& member, uint64_t enough);
  void CheckRoomFor(uint64_t bytes, string_view lead = "it ") const;

  const uint64_t limit_;
  uint64_t used_ = 0;
  Interrupt interrupt_;
};

}  // namespace oplens
