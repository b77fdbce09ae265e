#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/inference/findings.h"
#include "core/inference/type_algebra.h"

namespace oplens::inference {

// Finds where a run of stale recorded shapes can do harm.
//
// A runtime that infers shapes node by node sets aside the first stale record, and then has nothing to contradict the
// next one with. So it believes all the others, until it has inferred the graph once for each of them.
class StaleShapes {
 public:
  StaleShapes(const Model& model, const TypeAlgebra& types, Findings& findings)
      : model_(model), types_(types), findings_(findings) {}

  bool empty() const { return stale_.empty(); }
  void Add(ValueId value, TypeId recorded, TypeId inferred) { stale_[value] = {recorded, inferred}; }
  // For each later value that has a recorded shape, stale or not.
  void NoteRecord(ValueId value) { recorded_.insert(value); }
  // After the types of the node's results have been learned.
  void Visit(NodeId node);
  // After all visits. Values that seem to have one shape may be given one buffer.
  void CheckSharedShapes();

 private:
  struct Record {
    TypeId recorded;
    TypeId inferred;
  };
  // What a runtime may believe of a value downstream of a stale record.
  struct Belief {
    uint32_t depth = 0;      // The stale records on the way to it, its own included.
    bool broadcasts = true;  // With its true shape.
    ValueId source = kNoValue;
    bool is_correctable = true;  // No size on the way is computed, which inference alone could not follow.
  };

  bool Broadcast(TypeId a, TypeId b) const;
  bool ComputesSizes(NodeId node) const;
  void CheckClash(NodeId node, ValueId near, ValueId far);
  void Note(NodeId node, ValueId value, string_view harm, const FaultKind& kind = faults::kStaleShapeRun);

  const Model& model_;
  const TypeAlgebra& types_;
  Findings& findings_;
  absl::flat_hash_map<ValueId, Record> stale_;
  absl::flat_hash_map<ValueId, Belief> beliefs_;
  absl::flat_hash_set<ValueId> recorded_;
  absl::flat_hash_set<string_view> noted_kinds_;
};

}  // namespace oplens::inference
