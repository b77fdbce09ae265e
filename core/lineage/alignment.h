#pragma once

#include "core/lineage/matcher.h"

namespace oplens::matching {

// The line or module of a new step whose origin is a tie among several old steps, as for one of three like reshapes.
struct PlaceLink {
  StepId new_step;
  StepId old_step;  // Any of them.
  bool has_line;    // They are on one line. Otherwise they only share a module.
  Evidence evidence;
};

// Links a model to a source whose ops the converter decomposed, so that neither names nor ops correspond one to one.
// Each new step gets the old step that explains it at the least cost: by its module, op and shape, and by how well its
// neighbours can then be explained. Gives the places of the steps for which that is a tie.
std::vector<PlaceLink> Align(Matcher& matcher);

}  // namespace oplens::matching
