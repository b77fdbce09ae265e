#pragma once

#include "core/support/facts/node_view.h"

// What a strided slice does along each axis of its input. NAN is an unknown number, and nothing an unknown list.
namespace oplens {

std::optional<std::vector<double>> SliceSteps(NodeView& node);
// `which` is "begin" or "end". A bound that is left open is 0 or the axis's size, whichever way the slice runs.
std::optional<std::vector<double>> SliceBounds(NodeView& node, string_view which);

}  // namespace oplens
