#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/diff/pairing.h"
#include "core/lineage/matcher.h"

namespace oplens {

// Which graph and which value of the new model each of the old model's is, given the pairs of their nodes. The matcher
// only proposes; these answers are exact, so a wrong pair can cause a needless difference but cannot hide one.
class Counterparts {
 public:
  // Also links the ports that the matcher has left over.
  explicit Counterparts(matching::Matcher& matcher);

  // Makes them counterparts if neither has one yet.
  bool AreSame(GraphId was, GraphId is);
  GraphId NewOf(GraphId was) const { return before_.partners[Index(was)]; }
  GraphId OldOf(GraphId is) const { return after_.partners[Index(is)]; }

  // Whether reading the one is like reading the other, given that they hold the same if they are constants. Added and
  // removed nodes on the way are looked through, being differences of their own.
  bool AreSame(ValueId was, ValueId is);
  // The old model's input that an input of a new graph is linked to; kNoValue if none.
  ValueId OldInputOf(ValueId is) const;
  // Whether no node and no input yields the new model's value.
  bool IsStored(ValueId is) const { return after_.Source(is).from == matching::kNoStep; }

  matching::Matcher& matcher;
  const Model &old_model, &new_model;
  const Pairing nodes;

 private:
  struct Side {
    explicit Side(const matching::Flow& its_flow);
    matching::Operand Source(ValueId value) const;

    const matching::Flow& flow;
    std::vector<matching::StepId> steps;  // By node.
    absl::flat_hash_map<ValueId, matching::StepId> inputs;
    std::vector<GraphId> partners;
    absl::flat_hash_map<ValueId, ValueId> states;  // The counterparts of the values that nothing yields.
  };

  void PairGraphs();
  void LinkSpareInputs(GraphId was, GraphId is);

  Side before_, after_;
};

}  // namespace oplens
