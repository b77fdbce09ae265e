#pragma once

#include "core/lineage/mentions.h"

// Turns mentions into links. A new step's first link is to its core: the old step that it is, before any fusion.
namespace oplens::matching {

void LinkByMentions(Matcher& matcher, const Mentions& mentions);

// Links the steps that only prepare weights or adapt a result to the op that they are named after. This comes last,
// since that op's work is done by another step, which must find it free.
void LinkHelpersByMentions(Matcher& matcher, const Mentions& mentions);

}  // namespace oplens::matching
