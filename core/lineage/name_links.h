#pragma once

#include "core/lineage/mentions.h"

// Turns mentions into links. A new step's first link is to its core: the old step that it is, before any fusion.
namespace oplens::matching {

void LinkByMentions(Matcher& matcher, const Mentions& mentions);

// Links the steps that prepare weights, such as a dequantizer, to the layer that they are named after. This comes
// last, as it says nothing about how data flows.
void LinkFixedByMentions(Matcher& matcher, const Mentions& mentions);

}  // namespace oplens::matching
