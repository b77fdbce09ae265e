#pragma once

#include "core/diff/change.h"
#include "core/diff/pairing.h"
#include "core/diff/weights.h"
#include "core/lineage/matcher.h"

namespace oplens {

// Says how a step of the new model differs from its partner.
class NodeComparer {
 public:
  NodeComparer(matching::Matcher& matcher, const Pairing& pairing, WeightComparer& weights);

  // Throws StatusError when interrupted.
  std::vector<Change> Compare(matching::StepId new_step);

 private:
  using Subject = absl::FunctionRef<std::string()>;

  void CompareOps();
  void CompareOptions();
  void CompareOption(const Attribute* was, const Attribute* is);
  void CompareInput(size_t position);
  void CompareOutputs();
  void CompareControlInputs();
  void CompareValues(ValueId was, ValueId is, Subject subject);
  void CompareConstants(ConstantId was, ConstantId is, Subject subject);

  matching::Matcher& matcher_;
  matching::Traits &old_flow_, &new_flow_;
  const Model &old_model_, &new_model_;
  WeightComparer& weights_;
  const Pairing& pairing_;

  // Of the pair being compared.
  matching::StepId old_step_{}, new_step_{};
  NodeId old_node_{}, new_node_{};
  std::vector<Change> changes_;
};

}  // namespace oplens
