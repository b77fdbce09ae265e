#include "core/support/place/schedule.h"

#include <numeric>

#include "core/ir/topology.h"

namespace oplens {

Schedule::Schedule(const Placement& placement, GraphId graph)
    : first_((*placement.graph.model)[graph].nodes.first), node_count_((*placement.graph.model)[graph].nodes.count) {
  if (Link(placement)) return;
  order_ = DependencyOrder(*placement.graph.model, graph);
  Link(placement);
}

[[gnu::flatten]] bool Schedule::Link(const Placement& placement) {
  const Model& model = *placement.graph.model;
  cpu_first_ = placement.graph.profile->partitioning == Partitioning::kCpuFirst;
  const bool by_runs = placement.graph.profile->partitioning == Partitioning::kRuns;
  std::vector<uint32_t> steps(order_.empty() ? 0 : node_count_);
  for (uint32_t step = 0; step < order_.size(); ++step) steps[Index(order_[step]) - first_] = step;
  starts_.assign(1, 0);
  starts_.reserve(node_count_ + 1);
  earlier_.clear();
  earlier_.reserve(node_count_ + node_count_ / 2);
  bool is_sorted = true;
  std::optional<uint32_t> last_effect;
  absl::flat_hash_map<ValueId, uint32_t> last_users;
  for (uint32_t step = 0; step < node_count_; ++step) {
    const NodeId id = node(step);
    bool has_effect = by_runs || placement.graph.plan(id).is_ordered;
    const auto wait_for = [&](NodeId other) {
      const uint32_t position = Index(other) - first_;
      if (position >= node_count_) return;
      const uint32_t earlier = steps.empty() ? position : steps[position];
      is_sorted &= earlier < step;
      if (earlier < step) earlier_.push_back(earlier);
    };
    const auto use = [&](ValueId value, bool is_input) {
      if (value == kNoValue) return;
      if (is_input) wait_for(model[value].producer);
      if (model.type(value).element != ElementType::kResource) return;
      // An interpreter keeps all uses of variables in order; a compiler, only those of each variable.
      has_effect |= !cpu_first_;
      uint32_t& last = last_users.try_emplace(value, step).first->second;
      if (cpu_first_ && last != step) earlier_.push_back(std::exchange(last, step));
    };
    if (!by_runs) {
      for (const ValueId value : model.inputs(id)) use(value, true);
      for (const ValueId value : model.outputs(id)) use(value, false);
      for (const NodeId other : model[model[id].control_inputs]) wait_for(other);
      if (model.graph_count() > 1) {
        for (const ValueId value : model.topology().captures(id)) use(value, true);
      }
    }
    if (has_effect && last_effect) earlier_.push_back(*last_effect);
    if (has_effect) last_effect = step;
    starts_.push_back(earlier_.size());
  }
  return is_sorted;
}

std::vector<uint8_t> Schedule::Taken(const Placement& placement) const {
  std::vector<uint8_t> taken(size());
  for (uint32_t step = 0; step < size(); ++step)
    taken[step] = placement.claims[Index(node(step))] == Verdict::kSupported;
  return taken;
}

uint32_t Schedule::CountRuns(std::span<const uint8_t> taken, std::vector<uint32_t>& runs) const {
  runs.resize(size());
  uint32_t most = 0;
  for (uint32_t step = 0; step < size(); ++step) {
    uint32_t count = taken[step] | (taken[0] && !cpu_first_);
    for (const uint32_t earlier : waits_for(step)) {
      count = std::max(count, runs[earlier] + (taken[step] > taken[earlier]));
    }
    runs[step] = count;
    most = std::max(most, count);
  }
  return most;
}

void Schedule::KeepLargest(uint32_t count, std::span<uint8_t> taken) const {
  std::vector<uint32_t> partition_of;
  std::vector<uint32_t> sizes(CountRuns(taken, partition_of) + 1);
  for (uint32_t step = 0; step < size(); ++step) sizes[partition_of[step]] += taken[step];
  std::vector<uint32_t> by_size(sizes.size());
  std::iota(by_size.begin(), by_size.end(), 0);
  std::ranges::stable_sort(by_size, std::greater(), [&](uint32_t partition) { return sizes[partition]; });
  std::vector<bool> is_kept(sizes.size());
  for (const uint32_t partition : by_size | std::views::take(count)) is_kept[partition] = true;
  for (uint32_t step = 0; step < size(); ++step) taken[step] = taken[step] && is_kept[partition_of[step]];
}

}  // namespace oplens
