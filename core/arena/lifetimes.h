#pragma once

#include "core/arena/interpreter.h"

namespace oplens {

// When the planner takes each tensor, and each node's scratch memory, to be in use. A step is a node, or the start of
// a graph, which comes within the node that runs it.
class Lifetimes {
 public:
  static constexpr int32_t kNever = -1;  // The planner still places such a tensor, as if this were a step.
  struct Range {
    int32_t first = kNever;
    int32_t last = kNever;
  };

  // `kernels` is by OpId. Throws StatusError for graphs that run themselves, or are nested without bound.
  Lifetimes(const Model& model, std::span<const KernelMemory* const> kernels);

  Range operator[](ValueId value) const { return values_[Index(value)]; }
  Range operator[](NodeId node) const { return nodes_[Index(node)]; }
  // kNoNode at the start of the main graph.
  NodeId NodeAt(int64_t step) const { return step < std::ssize(steps_) ? steps_[step] : kNoNode; }

 private:
  void Mark(GraphId graph, int depth);
  void Create(std::span<const ValueId> values);
  void Use(std::span<const ValueId> values);
  int32_t now() const { return static_cast<int32_t>(steps_.size()) - 1; }

  const Model& model_;
  std::span<const KernelMemory* const> kernels_;
  std::vector<Range> values_;
  std::vector<Range> nodes_;
  std::vector<NodeId> steps_ = {kNoNode};
  uint64_t visits_ = 0;
};

}  // namespace oplens
