#pragma once

#include "core/lineage/matcher.h"

// A gap is a connected group of unlinked new steps, with the unlinked old steps that lie between the same links.
namespace oplens::matching {

// Links each gap in which one side has a single op: a decomposition, or a fusion into an op of another kind.
void LinkGaps(Matcher& matcher);

// Links what a converter split off a linked step: its padding, or the addition of its bias.
void LinkSplitOff(Matcher& matcher);

// Links a step with several results to each of the like steps that it merges, as a split does slices.
void LinkMergedSiblings(Matcher& matcher);

// For each old step, whether it is unlinked and may be in a new step that is unlinked too.
std::vector<bool> FindUnexplained(Matcher& matcher);

}  // namespace oplens::matching
