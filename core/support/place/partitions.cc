#include "core/support/place/partitions.h"

#include "core/ir/tensor_data.h"
#include "core/support/place/schedule.h"

namespace oplens {
namespace {

void Total(const SupportReport& report, Crossing& crossing) {
  std::ranges::sort(crossing.values);
  crossing.values.erase(std::unique(crossing.values.begin(), crossing.values.end()), crossing.values.end());
  const Subject subject = report.SubjectOf(kNoNode);
  for (const ValueId value : crossing.values) {
    const std::optional<uint64_t> bytes = DenseBytes(report.model(), subject.TypeIdOf(value));
    const bool fits = bytes && *bytes <= UINT64_MAX - crossing.bytes;
    crossing.bytes += fits ? *bytes : 0;
    crossing.is_exact &= fits;
  }
}

}  // namespace

Partitions FormPartitions(const SupportReport& report) {
  const Model& model = report.model();
  Partitions result{.of_node = std::vector<uint32_t>(model.node_count(), kNoPartition)};
  if (report.profile().partitioning == Partitioning::kNone || report.count(Verdict::kSupported) == 0) return result;
  std::vector<uint32_t> runs;
  for (const GraphId graph : model.graphs()) {
    const Schedule schedule(report, graph);
    const std::vector<uint8_t> taken = schedule.Taken(report);
    const uint32_t before = result.groups.size();
    result.groups.resize(before + schedule.CountRuns(taken, runs), {graph, kNoNode, NodeId{0}});
    for (uint32_t step = 0; step < schedule.size(); ++step) {
      if (!taken[step]) continue;
      const NodeId node = schedule.node(step);
      Partition& partition = result.groups[result.of_node[Index(node)] = before + runs[step] - 1];
      partition.first = std::min(partition.first, node);
      partition.last = std::max(partition.last, node);
      ++partition.node_count;
    }
  }
  return result;
}

std::vector<Border> FindBorders(const SupportReport& report, const Partitions& partitions) {
  const Model& model = report.model();
  std::vector<Border> borders(partitions.groups.size());
  if (borders.empty()) return borders;
  const auto cross = [&](ValueId value, uint32_t to) {
    if (value == kNoValue || model[value].constant != kNoConstant) return;
    const NodeId producer = model[value].producer;
    const uint32_t from = producer == kNoNode ? kNoPartition : partitions.of_node[Index(producer)];
    if (from == to) return;
    // Weights that the backend unpacks for itself do not move when the model runs.
    if (from != kNoPartition && to != kNoPartition && report.IsFolded(value)) return;
    if (from != kNoPartition) borders[from].out.values.push_back(value);
    if (to != kNoPartition) borders[to].in.values.push_back(value);
  };
  for (const NodeId node : model.nodes()) {
    for (const ValueId value : report.pruning().Inputs(node)) cross(value, partitions.of_node[Index(node)]);
  }
  for (const GraphId graph : model.graphs()) {
    for (const ValueId value : model[model[graph].outputs]) cross(value, kNoPartition);
  }
  for (Border& border : borders) {
    Total(report, border.in);
    Total(report, border.out);
  }
  return borders;
}

}  // namespace oplens
