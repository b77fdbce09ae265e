#pragma once

#include "core/diff/diff.h"

namespace oplens {

// Sets the group of each of the diff's entries, and sums them up in its layers.
void GroupEntries(const Model& old_model, const Model& new_model, Diff& diff);

}  // namespace oplens
