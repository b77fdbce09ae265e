#pragma once

#include <vector>

#include "core/lineage/op_kinds.h"

namespace oplens::matching {

enum class StepId : uint32_t {};
enum class PartId : uint32_t {};
inline constexpr StepId kNoStep{UINT32_MAX};

// Searches do not pass through a step with more neighbours than this, which would make them quadratic.
inline constexpr size_t kManyNeighbours = 64;

// What a step's results depend on.
enum class Role : uint8_t {
  kFixed,  // Constants and variables alone, so a converter may fold it away.
  kShape,  // Also the shapes of data, which a converter folds once it knows them.
  kData,
};

struct Operand {
  StepId from = kNoStep;  // None for a stored constant, or an omitted operand.
  ValueId value = kNoValue;
};

// One run of a node, or an input or output of a graph.
struct Step {
  NodeId node = kNoNode;       // None for a port.
  ValueId result = kNoValue;   // The node's first output, or the port's value.
  ValueId weights = kNoValue;  // Its largest fixed operand, traced back to where that is stored.
  Slice<Operand> operands;
  PartId root{};
  uint32_t kind = 0;
  Role role = Role::kData;
  uint8_t data_operands = 0;  // Saturates.
  bool is_inlined = false;    // A call, whose function's steps follow it.
};

// A graph with ports of its own: an entry point, a loop's body or a branch.
struct Part {
  GraphId graph;
  PartId root;  // The entry point that leads to it.
  std::vector<StepId> inputs, outputs;
};

// The data flow of a model, as the matcher sees it. Steps follow those that they depend on, except around a cycle.
class Flow {
 public:
  // With kInlined, a function's nodes have a step for each call, wired to the caller's. Otherwise each node has one.
  enum class Calls : uint8_t { kInlined, kKept };

  Flow(const Model& model, Calls calls);

  const Model& model() const { return model_; }
  uint32_t size() const { return steps_.size(); }
  auto steps() const { return IdRange<StepId>(0, size()); }
  const Step& operator[](StepId step) const { return steps_[Index(step)]; }
  const Part& operator[](PartId part) const { return parts_[Index(part)]; }

  const OpKind& kind(StepId step) const { return kinds_[(*this)[step].kind]; }
  // The node's name, or the port's.
  string_view name(StepId step) const;
  std::span<const Operand> operands(StepId step) const { return operands_[(*this)[step].operands]; }
  // Once each, ascending.
  std::span<const StepId> consumers(StepId step) const {
    return std::span(consumers_).subspan(starts_[Index(step)], starts_[Index(step) + 1] - starts_[Index(step)]);
  }
  bool is_wide(StepId step) const { return operands(step).size() + consumers(step).size() > kManyNeighbours; }
  // Which of the step's results the consumer at this position in `consumers` reads first.
  uint32_t result_read(StepId step, size_t position) const {
    return results_read_.empty() ? 0 : results_read_[starts_[Index(step)] + position];
  }
  // Which of its producer's results an operand is.
  uint32_t ResultNumber(const Operand& operand) const {
    return result_numbers_.empty() ? 0 : result_numbers_[Index(operand.value)];
  }
  // The graphs that the step runs, in the order of BodiesOf.
  std::span<const PartId> parts(StepId step) const;

  // The entry points, the signatures' first, and then the graphs that nothing leads to.
  struct Root {
    PartId part;
    string_view name;  // Of the signature, or else of the graph.
    bool is_entry;
  };
  std::span<const Root> roots() const { return roots_; }

 private:
  class Builder;

  void AssignRole(StepId id);
  void FindConsumers();

  const Model& model_;
  std::vector<OpKind> kinds_;  // By op, and then those of the two kinds of port.
  Pool<Step> steps_;
  Pool<Operand> operands_;
  std::vector<Part> parts_;
  std::vector<Root> roots_;
  absl::flat_hash_map<StepId, std::vector<PartId>> parts_run_;
  std::vector<uint32_t> result_numbers_;  // By value; empty if all are 0.
  std::vector<uint32_t> starts_;
  std::vector<StepId> consumers_;
  std::vector<uint32_t> results_read_;  // Beside `consumers_`; empty if all are 0.
};

// 0 if unknown, or for kNoValue.
uint64_t ElementsIn(const Model& model, ValueId value);

}  // namespace oplens::matching
