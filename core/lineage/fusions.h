#pragma once

#include "core/lineage/mentions.h"

// Gives the old steps that have no counterpart to the new steps that took over their work.
namespace oplens::matching {

// A bias, a scale or an activation goes to the step that it followed. With `mentions`, not where they show that the
// step's result is still the old one.
void AbsorbFollowers(Matcher& matcher, const Mentions* mentions);

// Padding, dequantization and the first steps of a fused pattern go to every step that they led to.
void AbsorbLeaders(Matcher& matcher);

}  // namespace oplens::matching
