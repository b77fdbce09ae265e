#pragma once

#include "core/lineage/flow.h"

namespace oplens::matching {

enum class Direction : uint8_t { kBack, kForward };

// Visits the producers or the consumers of a step, each with the slot that leads to it: going back, which of the
// step's operands of that role it supplies; going forward, which of the step's results it reads.
template <typename Visit>
void ForEachNeighbour(const Flow& flow, StepId step, Direction direction, Visit visit) {
  if (direction == Direction::kBack) {
    uint32_t slots[3] = {};
    for (const Operand& operand : flow.operands(step)) {
      if (operand.from != kNoStep) visit(operand.from, slots[static_cast<size_t>(flow[operand.from].role)]++);
    }
    return;
  }
  for (size_t position = 0; const StepId consumer : flow.consumers(step)) {
    visit(consumer, flow.result_read(step, position++));
  }
}

// Short breadth-first searches. All steps next to the start are looked at, and a bounded number beyond.
class NearbySearch {
 public:
  struct Visit {
    StepId step;
    uint32_t slot;      // Of the first edge on the way.
    uint32_t distance;  // From 1.
    uint32_t parent;    // The visit before, where the distance is over 1.
  };
  enum class Advance : uint8_t { kSkip, kStop, kGoOn };

  explicit NearbySearch(const Flow& flow) : flow_(flow) {}

  // The steps that `judge` does not skip, nearest first. Good until the next walk.
  template <typename Judge>
  std::span<const Visit> Walk(StepId start, Direction direction, uint32_t reach, Judge judge) {
    constexpr size_t kMostVisits = 64;
    if (seen_.empty()) seen_.resize(flow_.size());
    visits_.clear();
    open_.clear();
    seen_[Index(start)] = ++walk_;
    const auto reach_step = [&](const Visit& visit) {
      if (std::exchange(seen_[Index(visit.step)], walk_) == walk_) return;
      const Advance verdict = judge(visit.step);
      if (verdict == Advance::kGoOn && visit.distance < reach) open_.push_back(visits_.size());
      if (verdict != Advance::kSkip) visits_.push_back(visit);
    };
    ForEachNeighbour(flow_, start, direction, [&](StepId step, uint32_t slot) { reach_step({step, slot, 1, 0}); });
    for (size_t next = 0; next < open_.size() && visits_.size() < kMostVisits; ++next) {
      const uint32_t parent = open_[next];
      const Visit from = visits_[parent];
      if (flow_.is_wide(from.step)) continue;
      ForEachNeighbour(flow_, from.step, direction,
                       [&](StepId step, uint32_t) { reach_step({step, from.slot, from.distance + 1, parent}); });
    }
    return visits_;
  }

 private:
  const Flow& flow_;
  std::vector<uint32_t> seen_;  // By step: the last walk to reach it.
  uint32_t walk_ = 0;
  std::vector<Visit> visits_;
  std::vector<uint32_t> open_;
};

}  // namespace oplens::matching
