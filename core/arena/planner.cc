#include "core/arena/planner.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>
#include <vector>

#include "core/arena/quantity.h"

namespace oplens {
namespace {

// Calls `visit` for each pair of buffers that are in use at the same time. `by_start` is sorted by first step.
template <typename Visit>
void ForEachOverlap(std::span<const PlannedBuffer> buffers, std::span<const uint32_t> by_start, Visit visit) {
  std::vector<uint32_t> alive;
  for (const uint32_t next : by_start) {
    std::erase_if(alive, [&](uint32_t other) { return buffers[other].last < buffers[next].first; });
    for (const uint32_t other : alive) {
      if (buffers[other].first <= buffers[next].last) visit(next, other);
    }
    alive.push_back(next);
  }
}

}  // namespace

uint64_t PlaceGreedily(std::span<PlannedBuffer> buffers) {
  constexpr size_t kMostOverlaps = 1 << 24;  // As many as 5,800 buffers make that are all in use at once.
  std::vector<uint32_t> by_start(buffers.size());
  std::iota(by_start.begin(), by_start.end(), 0);
  const auto priority = [&](uint32_t i) { return std::tuple(buffers[i].offset.has_value(), buffers[i].bytes, i); };
  // Buffers come in few sizes, so grouping them costs less than sorting them.
  std::map<std::pair<bool, uint64_t>, std::vector<uint32_t>, std::greater<>> by_priority;
  for (const uint32_t i : by_start | std::views::reverse) {
    by_priority[{buffers[i].offset.has_value(), buffers[i].bytes}].push_back(i);
  }
  const auto first_step = [&](uint32_t i) { return buffers[i].first; };
  if (!std::ranges::is_sorted(by_start, {}, first_step)) std::ranges::stable_sort(by_start, {}, first_step);

  // For each buffer, those placed before it that it must avoid are earlier[starts[i]] up to earlier[starts[i + 1]].
  std::vector<uint32_t> starts(buffers.size() + 1);
  size_t overlaps = 0;
  ForEachOverlap(buffers, by_start, [&](uint32_t a, uint32_t b) {
    if (++overlaps > kMostOverlaps) ThrowUnknownArena("too many tensors are alive together to plan them");
    ++starts[priority(a) < priority(b) ? a : b];
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<uint32_t> earlier(overlaps);
  ForEachOverlap(buffers, by_start, [&](uint32_t a, uint32_t b) {
    if (priority(a) > priority(b)) std::swap(a, b);
    earlier[--starts[a]] = b;
  });

  uint64_t end = 0;
  for (const uint32_t i : std::views::join(std::views::values(by_priority))) {
    uint64_t offset = buffers[i].offset.value_or(0);
    if (!buffers[i].offset) {
      const std::span<uint32_t> others = std::span(earlier).subspan(starts[i], starts[i + 1] - starts[i]);
      std::ranges::sort(others, {}, [&](uint32_t other) { return buffers[other].offset; });
      for (const uint32_t other : others) {
        const uint64_t taken = buffers[other].offset.value_or(0);
        if (taken >= offset + buffers[i].bytes) break;
        offset = std::max(offset, taken + buffers[other].bytes);
      }
    }
    buffers[i].offset = offset;
    end = std::max(end, offset + buffers[i].bytes);
  }
  return end;
}

int64_t BusiestStep(std::span<const PlannedBuffer> buffers) {
  int64_t steps = 0;
  for (const PlannedBuffer& buffer : buffers) steps = std::max<int64_t>(steps, buffer.last + 1);
  std::vector<uint64_t> in_use(steps + 1);
  for (const PlannedBuffer& buffer : buffers) {
    if (buffer.last < buffer.first) continue;
    in_use[std::max<int64_t>(buffer.first, 0)] += buffer.bytes;
    in_use[buffer.last + 1] -= buffer.bytes;
  }
  std::partial_sum(in_use.begin(), in_use.end(), in_use.begin());
  return std::ranges::max_element(in_use) - in_use.begin();
}

}  // namespace oplens
