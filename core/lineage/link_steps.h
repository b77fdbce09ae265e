#pragma once

#include "core/lineage/alignment.h"
#include "core/lineage/fit.h"

namespace oplens::matching {

struct Attempt {
  std::unique_ptr<Matcher> matcher;
  Fit fit;
  std::vector<PlaceLink> places;  // Ascending by new step.
};

// Links each step of a converted model to all those of its source that it came from. Throws StatusError.
Attempt LinkSteps(Traits& source, Traits& made, const Interrupt& interrupt);

}  // namespace oplens::matching
