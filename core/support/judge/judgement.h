#pragma once

#include <absl/functional/function_ref.h>

#include "core/support/profile.h"

namespace oplens {

// A rule that a node fails (kUnsupported), or that cannot be decided for it (kUnknown).
struct Finding {
  // Of a rule that fails with this verdict.
  static Finding Of(uint8_t backend, const Profile& profile, RuleId rule, Verdict verdict) {
    return {backend, rule, verdict, verdict == Verdict::kUnknown ? Outcome::kUnknown : profile[rule].effect};
  }

  auto operator<=>(const Finding&) const = default;
  template <typename State>
  friend State AbslHashValue(State state, const Finding& finding) {
    return State::combine(std::move(state), finding.backend, finding.rule, finding.verdict, finding.effect,
                          finding.follows_another);
  }

  uint8_t backend = 0;  // Its position in the stack.
  RuleId rule{};
  Verdict verdict = Verdict::kUnsupported;
  Outcome effect = Outcome::kFallsBack;
  bool follows_another = false;  // Another node fails the rule, and this one only falls with it.
};

// What is said of one node.
struct Judgement {
  // Whether reports and the gate count one of its findings as a cause. A rule that cannot be decided is none if the
  // node fails anyway.
  bool RestsOn(const Finding& finding) const;

  std::vector<Finding> findings;  // By backend and rule, each once.
  Verdict verdict = Verdict::kSupported;
  Outcome effect = Outcome::kRuns;
};

enum class JudgementId : uint32_t {};
inline constexpr JudgementId kNoFindings{0};

// Few judgements serve all the nodes of a model, so each is stored once, and each step from one to another is made
// once.
class Judgements {
 public:
  Judgements() : judgements_(1) { ids_[{}] = kNoFindings; }

  // Good until the next judgement is made.
  const Judgement& operator[](JudgementId id) const { return judgements_[Index(id)]; }
  uint32_t size() const { return judgements_.size(); }

  // Of two findings about one rule, the worse stays.
  JudgementId With(JudgementId id, Finding finding);
  JudgementId United(JudgementId id, JudgementId other);
  // With each finding as `change` leaves it, less those for which it returns false.
  JudgementId Changed(JudgementId id, absl::FunctionRef<bool(Finding&)> change);

 private:
  std::vector<Judgement> judgements_;
  absl::flat_hash_map<std::vector<Finding>, JudgementId> ids_;
  absl::flat_hash_map<std::pair<JudgementId, Finding>, JudgementId> additions_;
};

}  // namespace oplens
