#pragma once

#include "core/support/place/placer.h"

namespace oplens {

// One graph's nodes in the order in which they can run, as steps 0, 1, ..., with what each must wait for.
//
// A runtime takes all the nodes of one side that are ready, then all those of the other, and so on, starting with the
// side of the first node. So there are as many partitions as the most runs of taken nodes on any path.
class Schedule {
 public:
  Schedule(const Placement& placement, GraphId graph);

  uint32_t size() const { return starts_.size() - 1; }
  NodeId node(uint32_t step) const { return order_.empty() ? NodeId{first_ + step} : order_[step]; }
  // Earlier steps.
  std::span<const uint32_t> waits_for(uint32_t step) const {
    return std::span(earlier_).subspan(starts_[step], starts_[step + 1] - starts_[step]);
  }

  // For each step, whether the backend takes it.
  std::vector<uint8_t> Taken(const Placement& placement) const;
  // For each step, the most runs of taken nodes on a path that ends with it: if it is taken, its partition, from 1.
  // Returns the number of partitions.
  uint32_t CountRuns(std::span<const uint8_t> taken, std::vector<uint32_t>& runs) const;
  // Clears `taken` outside the `count` partitions with the most nodes. Of equal ones, the earlier stays.
  void KeepLargest(uint32_t count, std::span<uint8_t> taken) const;

 private:
  // False if the order proves not to be topological.
  bool Link(const Placement& placement);

  uint32_t first_;
  uint32_t node_count_;
  bool cpu_first_ = false;
  std::vector<NodeId> order_;  // Empty for file order.
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> earlier_;
};

}  // namespace oplens
