#pragma once

#include <absl/container/node_hash_map.h>

#include <array>
#include <vector>

#include "core/base/file.h"

namespace oplens {

// A set of positions in a file. It takes memory only for the pages that it touches.
class ByteSet {
 public:
  static constexpr uint64_t kPageBytes = 4096;

  void Add(ByteRange range);
  bool Contains(ByteRange range) const;
  // Ascending. Those that are at most `longest_hole` apart are joined.
  std::vector<ByteRange> Ranges(uint64_t longest_hole = 0) const;

 private:
  using Page = std::array<uint64_t, kPageBytes / 64>;

  absl::node_hash_map<uint64_t, Page> pages_;
};

// Calls `visit(page, offset in the page, size)` for each part of the range.
template <typename Visit>
void ForEachPagePart(ByteRange range, Visit visit) {
  for (uint64_t at = range.offset, end = at + range.size; at < end;) {
    const uint64_t start = at % ByteSet::kPageBytes;
    const uint64_t size = std::min(ByteSet::kPageBytes - start, end - at);
    visit(at / ByteSet::kPageBytes, start, size);
    at += size;
  }
}

}  // namespace oplens
