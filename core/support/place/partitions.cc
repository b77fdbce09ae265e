#include "core/support/place/partitions.h"

#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/support/place/schedule.h"

namespace oplens {
namespace {

void Total(const JudgedGraph& graph, Crossing& crossing) {
  std::ranges::sort(crossing.values);
  crossing.values.erase(std::unique(crossing.values.begin(), crossing.values.end()), crossing.values.end());
  for (const ValueId value : crossing.values) {
    const std::optional<uint64_t> bytes = DenseBytes(*graph.model, graph.SubjectOf(kNoNode).TypeIdOf(value));
    const bool fits = bytes && *bytes <= UINT64_MAX - crossing.bytes;
    crossing.bytes += fits ? *bytes : 0;
    crossing.is_exact &= fits;
  }
}

// Gives each node of the graph, by its position, the number of its partition: from 1, and 0 if it is not taken.
// Returns how many there are.
uint32_t NumberPartitions(const Placement& placement, GraphId graph, std::vector<uint32_t>& numbers) {
  const Slice<Node> nodes = (*placement.graph.model)[graph].nodes;
  const size_t taken_count =
      std::ranges::count(std::span(placement.claims).subspan(nodes.first, nodes.count), Verdict::kSupported);
  numbers.assign(nodes.count, taken_count == nodes.count);
  if (taken_count == 0 || taken_count == nodes.count) return taken_count > 0;
  const Schedule schedule(placement, graph);
  const std::vector<uint8_t> taken = schedule.Taken(placement);
  std::vector<uint32_t> runs;
  const uint32_t count = schedule.CountRuns(taken, runs);
  for (uint32_t step = 0; step < schedule.size(); ++step) {
    if (taken[step]) numbers[Index(schedule.node(step)) - nodes.first] = runs[step];
  }
  return count;
}

}  // namespace

Partitions FormPartitions(const SupportReport& report) {
  const Model& file = report.model();
  const BackendRun& run = report.first_run();
  const Placement& placement = run.placement();
  const Model& model = *placement.graph.model;
  Partitions result{.of_node = std::vector(file.node_count(), kNoPartition)};
  if (report.profile().partitioning == Partitioning::kNone) return result;
  result.of_placed.assign(model.node_count(), kNoPartition);
  std::vector<uint32_t> numbers;
  std::vector<GraphId> graphs;
  std::ranges::copy(model.graphs(), std::back_inserter(graphs));
  std::ranges::stable_partition(graphs, [&](GraphId graph) -> bool { return placement.runs[Index(graph)]; });
  for (const GraphId graph : graphs) {
    const uint32_t before = result.groups.size();
    result.groups.resize(before + NumberPartitions(placement, graph, numbers), {kNoGraph, kNoNode, NodeId{0}});
    if (placement.runs[Index(graph)]) result.running_count = result.groups.size();
    for (const NodeId placed : model.nodes(graph)) {
      const uint32_t number = numbers[model.position(placed)];
      if (number == 0) continue;
      const uint32_t index = result.of_placed[Index(placed)] = before + number - 1;
      Partition& partition = result.groups[index];
      run.rewriting().ForEachSource(placed, [&](NodeId node) {
        partition.node_count += std::exchange(result.of_node[Index(node)], index) != index;
        // With inlined calls, the range is that of the outermost graph.
        if (file[node].graph < partition.graph) partition = {file[node].graph, node, node, partition.node_count};
        if (file[node].graph != partition.graph) return;
        partition.first = std::min(partition.first, node);
        partition.last = std::max(partition.last, node);
      });
    }
  }
  return result;
}

std::vector<Border> FindBorders(const SupportReport& report, const Partitions& partitions) {
  const JudgedGraph& placed = report.first_run().placement().graph;
  const Model& model = *placed.model;
  std::vector<Border> borders(partitions.groups.size());
  if (borders.empty()) return borders;
  const auto cross = [&](ValueId value, uint32_t to) {
    if (value == kNoValue || model[value].constant != kNoConstant) return;
    const NodeId producer = model[value].producer;
    const uint32_t from = producer == kNoNode ? kNoPartition : partitions.of_placed[Index(producer)];
    if (from == to) return;
    // Weights that the backend unpacks for itself do not move when the model runs.
    if (from != kNoPartition && to != kNoPartition && !placed.folds.empty() && placed.folds[Index(value)] != 0) return;
    if (from != kNoPartition) borders[from].out.values.push_back(value);
    if (to != kNoPartition) borders[to].in.values.push_back(value);
  };
  for (const NodeId node : model.nodes()) {
    for (const ValueId value : model.inputs(node)) cross(value, partitions.of_placed[Index(node)]);
    if (model.graph_count() == 1) continue;
    for (const ValueId value : model.topology().captures(node)) cross(value, partitions.of_placed[Index(node)]);
  }
  for (const GraphId graph : model.graphs()) {
    for (const ValueId value : model[model[graph].outputs]) cross(value, kNoPartition);
  }
  for (Border& border : borders) {
    Total(placed, border.in);
    Total(placed, border.out);
  }
  return borders;
}

}  // namespace oplens
