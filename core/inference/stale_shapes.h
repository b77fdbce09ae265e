#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/inference/findings.h"
#include "core/inference/type_algebra.h"

namespace oplens::inference {

// Finds where a run of stale recorded shapes can do harm.
//
// A runtime that infers shapes node by node sets aside the first stale record, and then has nothing to contradict the
// next one with. So it believes all the others, and corrects one more in each further round of inference.
class StaleShapes {
 public:
  StaleShapes(const Model& model, TypeAlgebra& types, Findings& findings)
      : model_(model), types_(types), findings_(findings) {}

  // By value: the types in the file, which inference is about to overwrite.
  void SetRecords(std::vector<TypeId> records) { records_ = std::move(records); }
  // Whether the file states every size of the value that `type` has, so that a runtime need not infer any.
  bool IsStated(ValueId value, TypeId type) const;
  // Whether a runtime finds its shape on loading: it follows from the records without computing any elements.
  bool ShowsOnLoading(ValueId value);

  bool empty() const { return stale_.empty(); }
  void Add(ValueId value, TypeId inferred) { stale_[value] = inferred; }
  // After the types of the node's results have been learned.
  void Visit(NodeId node);
  // After all visits. Values that seem to have one shape may be given one buffer.
  void CheckSharedShapes();

 private:
  // What a runtime may believe of a value downstream of a stale record.
  struct Belief {
    uint32_t depth = 0;       // The round in which its shape is set aside: one for each record on the way to it.
    uint32_t firm_depth = 0;  // The same, if optimisers merge all the nodes that they can.
    bool broadcasts = true;   // With its true shape.
    ValueId source = kNoValue;
    bool is_correctable = true;   // No size on the way is computed, which inference alone could not follow.
    bool takes_constants = true;  // Its producer may absorb a node that only scales, shifts or clips it.
  };

  TypeId record(ValueId value) const { return records_[Index(value)]; }
  bool Broadcast(TypeId a, TypeId b) const;
  bool ComputesSizes(NodeId node) const;
  bool IsInSight(ValueId value) const;
  bool MayBeMerged(NodeId node, const Belief& input) const;
  bool SurvivesFirstRound(ValueId value);
  void CheckSharedNames();
  void CheckClash(NodeId node, ValueId near, ValueId far);
  void Note(NodeId node, ValueId value, string_view harm, const FaultKind& kind = faults::kStaleShapeRun,
            uint32_t rounds = 0);

  const Model& model_;
  TypeAlgebra& types_;
  Findings& findings_;
  std::vector<TypeId> records_;
  std::vector<bool> shows_on_loading_;          // By value, once asked for.
  absl::flat_hash_map<ValueId, TypeId> stale_;  // With their true types.
  absl::flat_hash_map<ValueId, Belief> beliefs_;
  absl::flat_hash_map<string_view, uint32_t> noted_rounds_;  // By kind of fault: the fewest that a noted one needs.
};

}  // namespace oplens::inference
