#include "server/models/byte_set.h"

#include <algorithm>
#include <bit>

namespace oplens {
namespace {

// Calls `visit(word, its bits that are in the range)`.
template <typename Visit>
void ForEachWord(uint64_t start, uint64_t size, Visit visit) {
  for (const uint64_t end = start + size; start < end;) {
    const uint64_t count = std::min(64 - start % 64, end - start);
    visit(start / 64, (~uint64_t{0} >> (64 - count)) << (start % 64));
    start += count;
  }
}

}  // namespace

void ByteSet::Add(ByteRange range) {
  ForEachPagePart(range, [&](uint64_t number, uint64_t start, uint64_t size) {
    Page& page = pages_[number];
    ForEachWord(start, size, [&](size_t word, uint64_t bits) { page[word] |= bits; });
  });
}

bool ByteSet::Contains(ByteRange range) const {
  bool has_all = true;
  ForEachPagePart(range, [&](uint64_t number, uint64_t start, uint64_t size) {
    const auto page = pages_.find(number);
    has_all &= page != pages_.end();
    if (!has_all) return;
    ForEachWord(start, size, [&](size_t word, uint64_t bits) { has_all &= (page->second[word] & bits) == bits; });
  });
  return has_all;
}

std::vector<ByteRange> ByteSet::Ranges(uint64_t longest_hole) const {
  std::vector<std::pair<uint64_t, const Page*>> ordered;
  ordered.reserve(pages_.size());
  for (const auto& [number, page] : pages_) ordered.emplace_back(number, &page);
  std::ranges::sort(ordered);
  std::vector<ByteRange> ranges;
  for (const auto& [number, page] : ordered) {
    for (size_t word = 0; word < page->size(); ++word) {
      // Adding the lowest set bit carries through its run of ones, which clears that run.
      for (uint64_t bits = (*page)[word]; bits != 0; bits &= bits + (bits & -bits)) {
        const int first = std::countr_zero(bits);
        const uint64_t offset = number * kPageBytes + word * 64 + first;
        if (ranges.empty() || offset > ranges.back().offset + ranges.back().size + longest_hole) {
          ranges.push_back({offset, 0});
        }
        ranges.back().size = offset + std::countr_one(bits >> first) - ranges.back().offset;
      }
    }
  }
  return ranges;
}

}  // namespace oplens
