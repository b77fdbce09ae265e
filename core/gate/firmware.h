#pragma once

#include "core/gate/measures.h"

// What a policy can demand for the sake of a microcontroller's firmware.
namespace oplens {

// The largest tensor arena, on a 32-bit target, of the backends that have one.
Measurement ArenaBytes(const Measurable& subject);

// The nodes whose op none of the patterns names. All graphs count, since even one that never runs is prepared.
std::vector<NodeId> NodesOutside(std::span<const std::string> patterns, const Model& model);

}  // namespace oplens
