#pragma once

#include "core/lineage/matcher.h"

namespace oplens::matching {

// The old steps that each new step speaks of: in its recorded origins, or else in its own and its results' names.
class Mentions {
 public:
  enum class How : uint8_t {
    kRecorded,
    kResult,  // Its result, which has a name apart from the node's, is that step's result.
    kNamed,
    kDerived,  // The name with something added.
  };
  struct Mention {
    StepId step;
    How how;
  };

  explicit Mentions(Matcher& matcher);

  // The first is where the step's name begins. A step that handles data mentions a constant step only if their ops
  // match.
  std::span<const Mention> Of(StepId new_step) const {
    return mentions_[{starts_[Index(new_step)], starts_[Index(new_step) + 1] - starts_[Index(new_step)]}];
  }
  bool Has(StepId new_step, StepId old_step) const {
    return std::ranges::find(Of(new_step), old_step, &Mention::step) != Of(new_step).end();
  }

 private:
  class Reader;

  Pool<Mention> mentions_;
  std::vector<uint32_t> starts_;
};

}  // namespace oplens::matching
