#pragma once

#include "core/cost/amount.h"
#include "core/ir/model.h"

namespace oplens {

// How many multiply-accumulates a node of one op does itself, from the `cost` section of its catalog entry.
class MacRule {
 public:
  // Throws StatusError if the section is malformed.
  explicit MacRule(const OpSchema* schema);

  Amount Of(const Model& model, NodeId node) const { return factors_.empty() ? fixed_ : Product(model, node); }

  // The node runs its one graph exactly once.
  bool is_call() const { return is_call_; }
  // The node stands for weights that are kept outside the model's file.
  bool has_outside_parameters() const { return has_outside_parameters_; }

 private:
  struct Operand {
    bool is_output;
    uint32_t position;
  };
  // A sum over operands of their element counts, or of one dimension, or of all dimensions but one.
  struct Factor {
    std::vector<Operand> of;
    std::optional<int> only;
    std::optional<int> except;
    std::string transposed_if;  // An attribute that, when true, turns `only` into the dimension before.
  };

  Amount Product(const Model& model, NodeId node) const;

  std::vector<Factor> factors_;
  Amount fixed_;
  bool is_call_ = false;
  bool has_outside_parameters_ = false;
};

// Whether any node stands for weights that are kept outside the model's file.
bool HasOutsideParameters(const Model& model);

}  // namespace oplens
