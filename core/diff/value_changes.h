#pragma once

#include "core/diff/remainder_changes.h"

namespace oplens {

// `0:3 "name"`, or `constant float32[4]`.
std::string OperandText(const Model& model, ValueId value);

// Says how a value of the new model differs from one of the old. Its methods add to `changes`, and throw StatusError.
class ValueComparer {
 public:
  ValueComparer(Counterparts& counterparts, WeightComparer& weights, RemainderComparer& remainders, Aspects ignored);

  // Two values that are read in the same place: where they come from, and all that is not compared there. Either may
  // be kNoValue. False if they come from different places.
  bool CompareOperands(ValueId was, ValueId is, NameMaker subject, Changes& changes);
  // Types, quantization and the like, but no elements.
  void CompareRecords(ValueId was, ValueId is, NameMaker subject, Changes& changes);
  // Their records, and their elements if they are constants.
  void CompareWhole(ValueId was, ValueId is, NameMaker subject, Changes& changes);
  void CompareConstants(ConstantId was, ConstantId is, NameMaker subject, Changes& changes);

 private:
  void CompareQuantization(ValueId was, ValueId is, NameMaker subject, Changes& changes);
  bool AreSame(TypeId was, TypeId is) { return old_flow_.TypeHash(was) == new_flow_.TypeHash(is); }

  Counterparts& counterparts_;
  WeightComparer& weights_;
  RemainderComparer& remainders_;
  matching::Traits &old_flow_, &new_flow_;
  const Model &old_model_, &new_model_;
  const bool ignores_weights_;
  bool is_in_scales_ = false;
};

}  // namespace oplens
