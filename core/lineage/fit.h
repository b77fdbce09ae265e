#pragma once

#include "core/lineage/matcher.h"

namespace oplens::matching {

// How well a set of links bears out that one model was made from the other. Any two networks have a few names and ops
// in common, so links are believed only as a whole.
struct Fit {
  static Fit Measure(Matcher& matcher);

  // Of the new steps that compute something: the share whose links agree with their op and their producers' links.
  double share = 0;
  // The steps whose links contradict their wiring, op or number of weights.
  uint32_t conflicts = 0;
  // Why the models are taken to be unrelated; empty if they are not.
  std::string mismatch;
};

}  // namespace oplens::matching
