#pragma once

#include "core/support/facts/evaluator.h"

namespace oplens {

// A rule that a node fails (kUnsupported), or that cannot be decided for it (kUnknown).
struct Finding {
  RuleId rule;
  Verdict verdict;

  auto operator<=>(const Finding&) const = default;
  template <typename State>
  friend State AbslHashValue(State state, const Finding& finding) {
    return State::combine(std::move(state), finding.rule, finding.verdict);
  }
};

// What is said of one node. Nodes of which the same is said share one. Its text belongs to the profile.
struct Outcome {
  Verdict verdict = Verdict::kSupported;
  std::vector<Finding> findings;     // In the order of the rules, each once.
  std::vector<string_view> becomes;  // The backend's own nodes, in order; empty if it makes none or they are unknown.
  bool only_names = false;           // Then `becomes` was not judged, and is dropped if the node is refused.

  void Add(Finding finding);
  void AddName(string_view node);
  bool Has(RuleId rule) const { return std::ranges::binary_search(findings, rule, {}, &Finding::rule); }

  bool operator==(const Outcome&) const = default;
  template <typename State>
  friend State AbslHashValue(State state, const Outcome& outcome) {
    return State::combine(std::move(state), outcome.findings, outcome.becomes);
  }
};

// A finding in words. The rule has the id, the hint and the upstream source.
struct Reason {
  const Rule* rule = nullptr;
  Verdict verdict = Verdict::kUnsupported;
  std::string seen;  // "scale_ratio(y, output) is 512"; may be empty.

  // The rule's sentence, then what was seen.
  std::string Message() const;
};

// The parts of a profile that concern one op.
struct OpPlan {
  OpPlan(const Profile& profile, const Model& model, const Op& op);

  bool is_native = false;  // The backend has it as it is.
  bool is_listed = false;  // It has it, or the profile has a lowering for it.
  bool is_ordered = false;
  const VersionRange* versions = nullptr;
  std::vector<RuleId> rules;
  std::vector<RuleId> passes;
  std::vector<const Fold*> folds;
  std::vector<const Lowering*> lowerings;
};

// What the rules make of a node on its own, before any pass.
struct Judgement {
  Outcome outcome;
  uint8_t folds = 0;  // The bits of the folds that it is in.

  // Rules that look beyond the node's signature are left out of `outcome` and listed here, when that is asked for.
  std::vector<Residue> deferred;
  bool is_unique = false;  // Its folds or its lowering looked beyond its signature.
};

struct JudgeOptions {
  Reads defer_beyond = Reads::kAnything;
  bool lowers = true;
  std::vector<Reason>* reasons = nullptr;  // Receives every finding in words.
  const Outcome* known = nullptr;  // If the node has been judged before, rules that it did not fail are skipped.
};

// Throws StatusError when interrupted.
Judgement JudgeNode(const Subject& subject, const OpPlan& plan, Pacer& pacer, const JudgeOptions& options);

// The verdict that one rule gives.
Verdict VerdictOf(const Rule& rule, Truth holds);

}  // namespace oplens
