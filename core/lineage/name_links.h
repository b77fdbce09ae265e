#pragma once

#include "core/lineage/mentions.h"

// Turns mentions into links. A new step's first link is to its core: the old step that it is, before any fusion.
namespace oplens::matching {

void LinkByMentions(Matcher& matcher, const Mentions& mentions);

// Links a helper step, such as the dequantizer "conv/dequantize", to the op that it is named after. This comes last, so
// that the convolution itself gets that op first.
void LinkHelpersByMentions(Matcher& matcher, const Mentions& mentions);

}  // namespace oplens::matching
