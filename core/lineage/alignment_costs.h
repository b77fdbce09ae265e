#pragma once

#include "core/lineage/flow.h"

// How unlikely each assumption of an alignment is. The numbers only rank explanations: 0 is what converters do all the
// time, and kUnlikely what they do only for a known pattern, such as one GELU for the ops of its formula.
namespace oplens::matching {

using Cost = int;
inline constexpr Cost kUnlikely = 7;
// An explanation this costly lets the search pass a step, but is not reported as its origin.
inline constexpr Cost kFarFetched = 10;
// Of an edge that the source has no path for. It happens where the source writes to a tensor in place.
inline constexpr Cost kBrokenEdge = 14;
inline constexpr Cost kImpossible = 1000;

// That the new step is the old one, or a piece of its decomposition.
Cost PieceCost(const Flow& old_flow, StepId old_step, const Flow& new_flow, StepId new_step);

// That a piece of this kind is the first of the old op, and reads one of its operands.
Cost EntryCost(const OpKind& old_kind, const OpKind& kind);

// That a piece of this kind follows one of that kind within the old op.
Cost StayCost(const OpKind& old_kind, const OpKind& earlier, const OpKind& kind);

bool HaveSameShape(const Flow& old_flow, StepId old_step, const Flow& new_flow, StepId new_step);

// That the old step has no new step of its own: it was dropped, or fused into a neighbour.
Cost SkipCost(const Flow& old_flow, StepId old_step);

}  // namespace oplens::matching
