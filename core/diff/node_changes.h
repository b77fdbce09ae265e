#pragma once

#include <optional>

#include "core/diff/value_changes.h"

namespace oplens {

// Says how a node of the new model differs from its partner.
class NodeComparer {
 public:
  NodeComparer(Counterparts& counterparts, ValueComparer& values, RemainderComparer& remainders);

  // Throws StatusError.
  Changes Compare(NodeId was, NodeId is);

 private:
  // A node often has the attributes of the previous one of its op, so most pairs repeat the last.
  struct Alike {
    OpId old_op;
    Slice<Attribute> old_attributes, new_attributes;
  };

  bool IsKnownAlike() const;
  bool CompareOps();
  void CompareOptions();
  bool AreEqual(const Attribute& was, const Attribute& is);
  void CompareOption(const Attribute* was, const Attribute* is);
  void CompareInput(size_t position);
  void CompareConstantNodes(NodeId was, NodeId is, NameMaker operand);
  void CompareControlInputs();
  void CompareOutputs();
  void CompareIntermediates();
  void ComparePlaces();

  Counterparts& counterparts_;
  ValueComparer& values_;
  RemainderComparer& remainders_;
  const Model &old_model_, &new_model_;
  const bool run_in_file_order_;
  std::vector<std::optional<Alike>> alike_;  // By op of the new model: the last pair with equal ops and options.

  // Of the pair being compared.
  NodeId old_node_{}, new_node_{};
  bool are_operands_ = false;  // Constants, whose elements are compared where they are read.
  Changes changes_;
};

}  // namespace oplens
