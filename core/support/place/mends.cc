#include <map>

#include "core/support/place/partitions.h"
#include "core/support/place/schedule.h"

namespace oplens {
namespace {

constexpr uint32_t kNoCause = UINT32_MAX;

// Groups the nodes that are not taken by the rules that they fail.
std::vector<Mend> GroupByCause(const SupportReport& report) {
  const Model& model = report.model();
  std::vector<Mend> causes;
  std::map<std::pair<std::vector<RuleId>, string_view>, uint32_t> by_rules;
  absl::flat_hash_map<std::pair<JudgementId, OpId>, uint32_t> by_judgement;
  for (const NodeId node : model.nodes()) {
    if (report.verdict(node) == Verdict::kSupported || !report.runs(model[node].graph)) continue;
    uint32_t& cause = by_judgement.try_emplace({report.judgement_id(node), model[node].op}, kNoCause).first->second;
    if (cause == kNoCause) {
      std::vector<RuleId> rules;
      for (const Finding& finding : report.judgement(node).findings) {
        const bool keeps_off = report.rule(finding).effect == Outcome::kFallsBack;
        if (finding.backend == report.stack().first() && keeps_off) rules.push_back(finding.rule);
      }
      if (rules.empty()) continue;
      const string_view op = rules[0] == kListedRule ? model[model.op(node).name] : "";
      cause = by_rules.try_emplace({rules, op}, causes.size()).first->second;
      if (cause == causes.size()) causes.push_back({std::move(rules)});
    }
    causes[cause].nodes.push_back(node);
  }
  std::ranges::stable_sort(causes, std::greater(), [](const Mend& mend) { return mend.nodes.size(); });
  causes.resize(std::min(causes.size(), Mends::kMostCauses));
  return causes;
}

// A node saves a partition if every path with the most runs goes through it, and taking it shortens them all.
void FindSingleNodes(const Schedule& schedule, std::span<const uint8_t> taken, std::span<const uint32_t> runs,
                     uint32_t most, std::vector<NodeId>& found) {
  const uint32_t size = schedule.size();
  // The runs that a path can still start after a step: as the step is, and if it were taken.
  std::vector<uint32_t> after(size);
  std::vector<uint32_t> after_if_taken(size);
  std::vector<bool> is_last(size, true);
  // A longest path avoids a step if it has an edge that jumps over it, starts after it, or ends before it.
  uint32_t jump_from = size;
  uint32_t first_end = size;
  std::vector<uint32_t> candidates;
  for (uint32_t step = size; step-- > 1;) {
    const std::span<const uint32_t> earlier_steps = schedule.waits_for(step);
    const bool is_avoided = jump_from < step;
    uint32_t runs_if_taken = 1;
    for (const uint32_t earlier : earlier_steps) {
      const uint32_t onward = after[step] + (taken[step] > taken[earlier]);
      after[earlier] = std::max(after[earlier], onward);
      after_if_taken[earlier] = std::max(after_if_taken[earlier], after[step]);
      is_last[earlier] = false;
      if (runs[earlier] + onward == most) jump_from = std::min(jump_from, earlier);
      runs_if_taken = std::max(runs_if_taken, runs[earlier] + !taken[earlier]);
    }
    if (earlier_steps.empty() && runs[step] + after[step] == most) jump_from = 0;
    if (is_last[step] && runs[step] == most) first_end = step;
    if (!taken[step] && !is_avoided && runs_if_taken + after_if_taken[step] < most) candidates.push_back(step);
  }
  for (const uint32_t step : candidates) {
    if (step < first_end) found.push_back(schedule.node(step));
  }
}

}  // namespace

Mends FindMends(const SupportReport& report, const Partitions& partitions) {
  const Model& model = report.model();
  Mends mends;
  if (partitions.groups.size() < 2) return mends;
  std::vector<Mend> causes = GroupByCause(report);
  std::vector<uint8_t> cause_of(model.node_count(), UINT8_MAX);
  for (size_t i = 0; i < causes.size(); ++i) {
    for (const NodeId node : causes[i].nodes) cause_of[Index(node)] = i;
  }
  std::vector<int64_t> saved(causes.size());
  std::vector<uint32_t> runs;
  const BackendRun& run = report.first_run();
  for (const GraphId graph : run.placement().graph.model->graphs()) {
    if (!run.placement().runs[Index(graph)]) continue;
    const Schedule schedule(run.placement(), graph);
    const std::vector<uint8_t> taken = schedule.Taken(run.placement());
    const uint32_t most = schedule.CountRuns(taken, runs);
    if (most > 1) FindSingleNodes(schedule, taken, runs, most, mends.single_nodes);
    std::vector<uint8_t> mended(taken.size());
    for (size_t i = 0; i < causes.size(); ++i) {
      for (uint32_t step = 0; step < schedule.size(); ++step) {
        mended[step] = taken[step] || cause_of[Index(run.FileAnchor(schedule.node(step)))] == i;
      }
      if (mended != taken) saved[i] += int64_t{most} - schedule.CountRuns(mended, runs);
    }
  }
  for (size_t i = 0; i < causes.size(); ++i) {
    if (saved[i] <= 0) continue;
    causes[i].partitions_saved = saved[i];
    mends.by_cause.push_back(std::move(causes[i]));
  }
  for (NodeId& node : mends.single_nodes) node = run.FileAnchor(node);
  std::ranges::sort(mends.single_nodes);
  std::ranges::stable_sort(mends.by_cause, std::greater(), &Mend::partitions_saved);
  return mends;
}

}  // namespace oplens
