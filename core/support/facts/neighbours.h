#pragma once

#include <absl/container/inlined_vector.h>

#include "core/support/facts/node_view.h"

namespace oplens {

// The nodes on one side of a node, from it outwards: the next, and also the one after it if the backend has the
// next one's op and its shapes differ only in axes of size 1. Empty if a value on the way has several readers, or leads
// to no node. Dropped nodes read nothing.
using Neighbours = absl::InlinedVector<NodeId, 2>;

// Along first inputs.
Neighbours SoleSource(const Subject& subject);
// Along first outputs.
Neighbours SoleReader(const Subject& subject);

}  // namespace oplens
