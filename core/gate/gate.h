#pragma once

#include "core/gate/policy.h"
#include "core/lineage/ancestry.h"
#include "core/support/support.h"

// Whether a model meets a policy.
namespace oplens {

// From worst to best.
enum class Standing : uint8_t { kFailed, kBaseline, kAccepted };

// One part of the gate: a backend, or a key of the policy.
struct GateCheck {
  std::string name;
  std::string summary;
  std::array<uint32_t, 3> counts{};  // By standing.
  std::optional<Outcome> outcome;    // Of a backend.
};

struct GateFinding {
  uint32_t check = 0;
  NodeId node = kNoNode;
  Standing standing = Standing::kFailed;
  uint32_t exception = 0;  // Of an accepted finding.
  // A backend's rule, or else the policy's own. Without a `message`, the words are worked out when asked for.
  const SupportReport* report = nullptr;
  Finding refusal{};
  std::string message;
};

struct GateResult {
  bool passed() const { return findings.empty() || findings.front().standing != Standing::kFailed; }

  std::vector<GateCheck> checks;
  std::vector<GateFinding> findings;  // Those that fail come first.
  std::vector<uint32_t> unused_exceptions;
};

struct Baseline {
  const Model& model;
  std::vector<const SupportReport*> reports;  // On the same backends, in the same order.
};

// `reports` are the model's on each backend, and must outlive the result. `ancestry` is null without source files.
// `measurable` may be null if the policy has no limits.
// Fails if the policy demands something that cannot be checked, or nothing at all.
absl::StatusOr<GateResult> RunGate(const Model& model, std::span<const SupportReport* const> reports,
                                   const Policy& policy, const std::optional<Baseline>& baseline,
                                   const Ancestry* ancestry, const Measurable* measurable,
                                   const Interrupt& interrupt = NeverInterrupt);

// The id of the rule that a finding is about.
string_view RuleOf(const GateResult& result, const GateFinding& finding);

}  // namespace oplens
