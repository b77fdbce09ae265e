#pragma once

#include <absl/container/flat_hash_set.h>

#include "core/base/interrupt.h"
#include "core/lineage/traits.h"
#include "core/lineage/walk.h"
#include "core/origins/node_origins.h"

// Links the steps of two models. Lineage and diff differ only in the seeds and rules that they give it.
namespace oplens::matching {

// One of the two models, with the links that it has so far.
class MatchSide {
 public:
  struct Link {
    StepId other;
    Evidence evidence;
    uint32_t next;
  };

  MatchSide(Traits& its_flow, bool is_new)
      : flow(its_flow), walker(its_flow), is_new_(is_new), ends_(its_flow.size()) {}

  bool IsLinked(StepId step) const { return ends_[Index(step)].first != kNoLink; }
  bool HasSeveralLinks(StepId step) const { return ends_[Index(step)].first != ends_[Index(step)].last; }
  // The step that it was first linked to, or kNoStep.
  StepId Partner(StepId step) const { return IsLinked(step) ? links_[ends_[Index(step)].first].other : kNoStep; }
  // An id that a step and its partner share; kNoStep if it has none.
  StepId PairId(StepId step) const { return is_new_ && IsLinked(step) ? step : Partner(step); }

  template <typename Test>
  bool AnyLinked(StepId step, Test test) const {
    for (uint32_t at = ends_[Index(step)].first; at != kNoLink; at = links_[at].next) {
      if (test(links_[at].other)) return true;
    }
    return false;
  }
  // Oldest first. `visit` may add links.
  template <typename Visit>
  void ForEachLink(StepId step, Visit visit) const {
    for (uint32_t at = ends_[Index(step)].first; at != kNoLink; at = links_[at].next) visit(Link(links_[at]));
  }

  Traits& flow;
  NearbySearch walker;

 private:
  friend class Matcher;
  static constexpr uint32_t kNoLink = UINT32_MAX;
  struct Ends {
    uint32_t first = kNoLink, last = kNoLink;
  };

  void Add(StepId step, StepId other, Evidence evidence);

  bool is_new_;
  std::vector<Ends> ends_;
  Pool<Link> links_;  // The two sides' lists run in step.
};

struct Candidate {
  StepId step;
  uint32_t slot = 0;
  uint32_t distance = 1;
  uint64_t key = 0;
};

// Steps can be linked when their keys are equal and not 0.
using Key = uint64_t (*)(MatchSide&, const Candidate&);
// The last tie-breaker: links the remaining steps in order, the first old one to the first new one.
inline constexpr Key kInFileOrder = nullptr;

// A way to get from a link to further ones: among the unlinked steps in one direction on each side, link those whose
// key is equal. Where several have one key, `ties` are tried in turn; any that still tie stay unlinked.
struct MatchRule {
  Direction direction;
  Key key;
  std::span<const Key> ties;
  uint32_t gap = 0;  // How many unlinked steps may lie in between, on the two sides together.
  // Stops at an anchor, such as a convolution. Skips unlinked steps only if both sides have equally many with the key.
  bool is_cautious = false;
};

class Matcher {
 public:
  // Throws StatusError, from any method, when `interrupt` fails.
  Matcher(Traits& old_flow, Traits& new_flow, const Interrupt& interrupt)
      : before(old_flow, false), after(new_flow, true), interrupt_(interrupt) {}

  // Also links the ports of the graphs that the two run.
  void Link(StepId old_step, StepId new_step, Evidence evidence);
  // Each step to the one at the same position, in flows of one size.
  void LinkInOrder();
  // Among all unlinked steps.
  void LinkEverywhere(Key key, std::span<const Key> ties, Evidence evidence);
  // The ports of the roots that correspond. With `by_position`, also those that nothing else tells apart.
  void LinkRoots(bool by_position);
  // Grows the links until no rule applies. A rule is tried only when those before it have nothing left to add.
  // Links before `first_link` are taken to be exhausted.
  void Spread(std::span<const MatchRule> rules, uint32_t first_link = 0);

  // Pairs the old and new roots by name. The two first roots are a pair too, unless either has found another.
  std::vector<std::pair<PartId, PartId>> RootPairs() const;
  uint32_t link_count() const { return before.links_.size(); }
  bool Used(Evidence evidence) const;
  void Poll();

  MatchSide before, after;

 private:
  using Candidates = std::span<Candidate>;

  void LinkPorts(PartId old_part, PartId new_part, bool by_position);
  void LinkUnique(Key key, Evidence evidence);
  void LinkIfFree(StepId old_step, StepId new_step, Evidence evidence);
  // Both move the candidates that they leave unlinked to the front, and shrink the spans to those.
  void LinkEqual(Candidates& olds, Candidates& news, Key key, std::span<const Key> ties, Evidence evidence);
  void BreakTies(Candidates& olds, Candidates& news, std::span<const Key> ties, Evidence evidence);
  bool Apply(const MatchRule& rule, StepId old_step, StepId new_step);
  bool LinkNearest(const MatchRule& rule);

  const Interrupt& interrupt_;
  uint32_t polls_ = 0;
  std::vector<Candidate> olds_, news_;
  absl::flat_hash_set<std::tuple<PartId, PartId, bool>> linked_parts_;
};

}  // namespace oplens::matching
