#pragma once

#include "core/arena/interpreter.h"
#include "core/support/support.h"

// The least memory in which an interpreter that has one arena can start a model and run it. See docs/arena.md.
namespace oplens {

struct TensorArena {
  // A tensor, or without `value` a kernel's scratch memory.
  struct Buffer {
    ValueId value = kNoValue;
    NodeId node = kNoNode;  // That writes it. Absent for an input.
    uint64_t bytes = 0;
    uint64_t offset = 0;
  };

  const Interpreter* interpreter = nullptr;
  std::array<uint64_t, kTargets.size()> bytes{};  // By Target.

  // The rest is for 32-bit targets.
  uint64_t planned_bytes = 0;     // The part that tensors and scratch memory share.
  uint64_t persistent_bytes = 0;  // Records, kernels' data and variables.
  bool has_offline_plan = false;
  NodeId peak_node = kNoNode;  // That runs when the most bytes are alive.
  std::vector<Buffer> peak;    // What is alive then, the largest first.
};

// FailedPrecondition, with a clause that says why, if the size is unknown.
absl::StatusOr<TensorArena> SizeArena(const Model& model, const Interpreter& interpreter);

// Whether some backend of the stack has an arena.
bool HasArena(const Stack& stack);
// The same as above, for the report's model and stack, which must have one.
absl::StatusOr<TensorArena> SizeArena(const SupportReport& report);

}  // namespace oplens
