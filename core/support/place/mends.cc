#include "core/support/place/mends.h"

#include <map>
#include <numeric>

#include "core/support/place/schedule.h"

namespace oplens {
namespace {

// What stands in a node's way: one of the causes, by its position, or one of these.
constexpr uint32_t kNothing = UINT32_MAX;
constexpr uint32_t kUnmendable = UINT32_MAX - 1;  // Another node holds it back, or it is best left alone.

// Groups the nodes that the first backend does not claim by the rules that they fail.
std::vector<Mend> GroupByCause(const SupportReport& report, std::vector<uint32_t>& cause_of) {
  const Model& model = report.model();
  std::vector<Mend> causes;
  std::map<std::pair<std::vector<RuleId>, string_view>, uint32_t> by_rules;
  const auto find_cause = [&](NodeId node) {
    std::vector<RuleId> rules;
    for (const Finding& finding : report.judgement(node).findings) {
      const Rule& rule = report.rule(finding);
      if (finding.backend != report.stack().first() || !rule.keeps_off()) continue;
      if (finding.follows_another || (rule.placing && rule.placing->is_intended)) return kUnmendable;
      if (!ChoosesPartitions(rule)) rules.push_back(finding.rule);
    }
    if (rules.empty()) return kNothing;
    const string_view op = rules[0] == kListedRule ? model[model.op(node).name] : "";
    const auto [entry, is_new] = by_rules.try_emplace({rules, op}, causes.size());
    if (is_new) causes.push_back({std::move(rules)});
    return entry->second;
  };
  cause_of.assign(model.node_count(), kNothing);
  absl::flat_hash_map<std::pair<JudgementId, OpId>, uint32_t> known;
  for (const NodeId node : model.nodes()) {
    if (report.verdict(node) == Verdict::kSupported || !report.runs(model[node].graph)) continue;
    const auto [entry, is_new] = known.try_emplace({report.judgement_id(node), model[node].op});
    if (is_new) entry->second = find_cause(node);
    cause_of[Index(node)] = entry->second;
    if (entry->second < causes.size()) causes[entry->second].nodes.push_back(node);
  }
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

// Places the nodes again as if some causes were mended.
class WhatIf {
 public:
  WhatIf(const SupportReport& report, std::span<const double> macs, const std::vector<uint32_t>& cause_of)
      : run_(report.first_run()), macs_(macs), cause_of_(cause_of) {
    for (const GraphId graph : run_.placement().graph.model->graphs()) {
      if (run_.placement().runs[Index(graph)]) schedules_.emplace_back(run_.placement(), graph);
    }
    for (const Rule& rule : report.profile().rules) {
      if (ChoosesPartitions(rule)) keep_ = std::min(keep_, rule.keep);
    }
    unmended_ = Place({});
  }

  bool keeps_all() const { return keep_ == UINT32_MAX; }
  std::span<const Schedule> schedules() const { return schedules_; }

  // Fills in what mending these causes together gains.
  void Weigh(std::span<const uint32_t> causes, Mend& mend) const {
    const Totals mended = Place(causes);
    mend.partitions_saved = unmended_.partitions - mended.partitions;
    mend.nodes_gained = mended.nodes - unmended_.nodes;
    mend.macs_gained = mended.macs - unmended_.macs;
  }

 private:
  struct Totals {
    int64_t partitions = 0;
    int64_t nodes = 0;
    double macs = 0;
  };

  Totals Place(std::span<const uint32_t> mended) const {
    Totals totals;
    std::vector<uint8_t> taken;
    std::vector<uint32_t> runs;
    std::vector<bool> is_counted(cause_of_.size());  // A node of the file may be placed as several.
    for (const Schedule& schedule : schedules_) {
      taken.resize(schedule.size());
      for (uint32_t step = 0; step < schedule.size(); ++step) {
        const uint32_t cause = cause_of_[Index(run_.rewriting().FileAnchor(schedule.node(step)))];
        taken[step] = cause == kNothing || std::ranges::count(mended, cause) > 0;
      }
      totals.partitions += std::min(schedule.CountRuns(taken, runs), keep_);
      if (!keeps_all()) schedule.KeepLargest(keep_, taken);
      for (uint32_t step = 0; step < schedule.size(); ++step) {
        const uint32_t node = Index(run_.rewriting().FileAnchor(schedule.node(step)));
        if (!taken[step] || is_counted[node]) continue;
        is_counted[node] = true;
        ++totals.nodes;
        totals.macs += macs_.empty() ? 0 : macs_[node];
      }
    }
    return totals;
  }

  const BackendRun& run_;
  std::span<const double> macs_;
  const std::vector<uint32_t>& cause_of_;
  std::vector<Schedule> schedules_;
  uint32_t keep_ = UINT32_MAX;
  Totals unmended_;
};

auto Gain(const Mend& mend) { return std::tuple(mend.macs_gained, mend.partitions_saved, mend.nodes_gained); }

// Two causes that take turns along a model gain little apart. Adds the best next cause to the best, twice over.
Mend JoinBest(const WhatIf& what_if, const std::vector<Mend>& causes, std::span<const uint32_t> tried) {
  constexpr size_t kMostJoined = 3;
  std::vector<uint32_t> chosen;
  Mend joined;
  while (chosen.size() < kMostJoined) {
    Mend best = joined;
    std::optional<uint32_t> next;
    for (const uint32_t cause : tried) {
      Mend trial;
      chosen.push_back(cause);
      what_if.Weigh(chosen, trial);
      chosen.pop_back();
      if (Gain(trial) > Gain(best)) best = trial, next = cause;
    }
    if (!next) break;
    chosen.push_back(*next);
    joined = best;
  }
  if (chosen.size() < 2) return {};
  for (const uint32_t cause : chosen) {
    std::ranges::copy(causes[cause].nodes, std::back_inserter(joined.nodes));
    std::ranges::copy_if(causes[cause].rules, std::back_inserter(joined.rules),
                         [&](RuleId rule) { return std::ranges::count(joined.rules, rule) == 0; });
  }
  std::ranges::sort(joined.nodes);
  return joined;
}

}  // namespace

Mends FindMends(const SupportReport& report, std::span<const double> macs) {
  Mends mends;
  if (report.profile().partitioning == Partitioning::kNone || report.outcome() == Outcome::kRuns) return mends;
  std::vector<uint32_t> cause_of;
  std::vector<Mend> causes = GroupByCause(report, cause_of);
  if (causes.empty()) return mends;
  std::vector<std::pair<double, size_t>> sizes;
  for (const Mend& cause : causes) {
    sizes.emplace_back(0, cause.nodes.size());
    for (const NodeId node : cause.nodes) sizes.back().first += macs.empty() ? 0 : macs[Index(node)];
  }
  std::vector<uint32_t> tried(causes.size());
  std::iota(tried.begin(), tried.end(), 0);
  std::ranges::stable_sort(tried, std::greater(), [&](uint32_t cause) { return sizes[cause]; });
  tried.resize(std::min(tried.size(), Mends::kMostCauses));

  const WhatIf what_if(report, macs, cause_of);
  for (const uint32_t cause : tried) {
    what_if.Weigh({&cause, 1}, causes[cause]);
    mends.by_cause.push_back(causes[cause]);
  }
  if (!what_if.keeps_all()) mends.by_cause.push_back(JoinBest(what_if, causes, tried));
  std::erase_if(mends.by_cause, [](const Mend& mend) {
    return mend.macs_gained <= 0 && mend.partitions_saved <= 0 && mend.nodes_gained <= std::ssize(mend.nodes);
  });
  std::ranges::stable_sort(mends.by_cause, std::greater(), Gain);

  std::vector<uint32_t> runs;
  for (const Schedule& schedule : what_if.schedules()) {
    const std::vector<uint8_t> taken = schedule.Taken(report.first_run().placement());
    const uint32_t most = schedule.CountRuns(taken, runs);
    if (most > 1) FindSingleNodes(schedule, taken, runs, most, mends.single_nodes);
  }
  for (NodeId& node : mends.single_nodes) node = report.first_run().rewriting().FileAnchor(node);
  std::ranges::sort(mends.single_nodes);
  return mends;
}

}  // namespace oplens
