#include "core/support/support.h"

namespace oplens {

std::vector<Cause> FindCauses(const SupportReport& report) {
  std::vector<Cause> causes;
  absl::flat_hash_map<Finding, size_t> positions;
  absl::flat_hash_map<std::pair<uint8_t, RuleId>, uint32_t> followers;
  for (const NodeId node : report.model().nodes()) {
    const Judgement& judgement = report.judgement(node);
    for (const Finding& finding : judgement.findings) {
      if (finding.follows_another) ++followers[{finding.backend, finding.rule}];
      if (!judgement.RestsOn(finding)) continue;
      const auto [position, is_new] = positions.try_emplace(finding, causes.size());
      if (is_new) causes.push_back({finding});
      causes[position->second].nodes.push_back(node);
    }
  }
  for (Cause& cause : causes)
    cause.follower_count = std::exchange(followers[{cause.finding.backend, cause.finding.rule}], 0);
  std::ranges::stable_sort(causes, std::greater(), [&](const Cause& cause) {
    const Finding& finding = cause.finding;
    const bool is_own = !ChoosesPartitions(report.rule(finding));
    return std::tuple(finding.effect, finding.backend <= report.stack().first(), is_own, cause.nodes.size());
  });
  return causes;
}

}  // namespace oplens
