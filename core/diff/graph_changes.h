#pragma once

#include "core/diff/value_changes.h"

// The differences that no pair of nodes shows. All of these throw StatusError.
namespace oplens {

// Graphs that were added or removed, their parameters and results, and what signatures are bound to. Call it once the
// nodes are compared. With `has_other_signatures`, what CompareSignatures says of the model's ports is not said again.
Changes CompareGraphs(Counterparts& counterparts, ValueComparer& values, RemainderComparer& remainders,
                      bool has_other_signatures);

// Constants and tensors that nothing reads or yields.
Changes CompareUnusedValues(Counterparts& counterparts, ValueComparer& values);

// The new model's nodes that touch state, and now run after one that they used to precede.
absl::flat_hash_map<NodeId, Change> CompareOrderOfEffects(const Counterparts& counterparts);

}  // namespace oplens
