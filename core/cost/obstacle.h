#pragma once

#include "core/cost/runs.h"

namespace oplens {

// Where the counting of a figure met something that it could not count.
struct Obstacle {
  enum class Kind : uint8_t {
    kShape,         // Of `value`.
    kElementSize,   // Of `value`.
    kNoData,        // `value` is neither supplied nor computed, and the file has no data for it.
    kNoRule,        // For the op, or for this use of it.
    kHidesWeights,  // The node may hold weights that its operands' shapes do not show.
    kRunsGraphs,    // The node branches or loops.
    kUnderFlow,     // The node is inside a branch or loop.
    kOrder,         // The node reads a value that is computed after it.
    kTooLarge,      // A count overflows, or calls nest too deeply.
  };

  Kind kind;
  NodeId node = kNoNode;
  ValueId value = kNoValue;
};

// Why a figure is not known, in words.
struct CostGap {
  NodeId node = kNoNode;  // The first that causes it.
  std::string reason;     // Follows the node's name.
  std::string remedy;     // Empty if nothing that a caller can pass would help.
  uint32_t count = 1;     // The nodes that are left out for such a reason.
};

// Traces an unknown shape back to where it starts. With `names_suffice`, a size in the inputs' names counts as known.
CostGap Explain(const Model& model, const Obstacle& obstacle, std::span<const ValueId> inputs, bool names_suffice);

// What to pass to fix those of the inputs that are open. Empty if none is.
std::string HowToFixShapes(const Model& model, std::span<const ValueId> inputs);

// "0:12 Conv "name": reason; remedy".
std::string GapText(const Model& model, const CostGap& gap);

}  // namespace oplens
