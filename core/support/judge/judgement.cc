#include "core/support/judge/judgement.h"

namespace oplens {

bool Judgement::RestsOn(const Finding& finding) const {
  if (finding.follows_another || finding.effect == Outcome::kRuns) return false;
  return finding.effect != Outcome::kUnknown || effect == Outcome::kUnknown;
}

JudgementId Judgements::With(JudgementId id, Finding finding) {
  const auto [addition, is_new] = additions_.try_emplace({id, finding});
  if (!is_new) return addition->second;

  const auto rule_of = [](const Finding& one) { return std::pair(one.backend, one.rule); };
  const auto severity = [](const Finding& one) { return std::tuple(one.verdict, one.effect, !one.follows_another); };
  Judgement made{(*this)[id].findings};
  const auto place = std::ranges::lower_bound(made.findings, rule_of(finding), {}, rule_of);
  if (place == made.findings.end() || rule_of(*place) != rule_of(finding)) {
    made.findings.insert(place, finding);
  } else {
    *place = std::ranges::max(*place, finding, {}, severity);
  }
  for (const Finding& one : made.findings) {
    made.verdict = std::max(made.verdict, one.verdict);
    made.effect = std::max(made.effect, one.effect);
  }
  const auto [entry, is_first] = ids_.try_emplace(made.findings, JudgementId{size()});
  if (is_first) judgements_.push_back(std::move(made));
  return addition->second = entry->second;
}

JudgementId Judgements::United(JudgementId id, JudgementId other) {
  if (id == kNoFindings || id == other) return other;
  for (size_t i = 0; i < (*this)[other].findings.size(); ++i) id = With(id, (*this)[other].findings[i]);
  return id;
}

JudgementId Judgements::Changed(JudgementId id, absl::FunctionRef<bool(Finding&)> change) {
  JudgementId changed = kNoFindings;
  for (size_t i = 0; i < (*this)[id].findings.size(); ++i) {
    if (Finding finding = (*this)[id].findings[i]; change(finding)) changed = With(changed, finding);
  }
  return changed;
}

}  // namespace oplens
