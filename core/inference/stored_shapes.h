#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

// The catalog's shape rules, applied to a finished model, which they leave as it is.
namespace oplens {

// Carries the inputs' shapes through the graphs, and returns where the stored shapes differ from what the rules give,
// and where operands do not fit their ops. Each fault holds for every input, but for `stored-size-misfit`. Throws
// StatusError.
std::vector<Fault> CheckStoredShapes(const Model& model, const Interrupt& interrupt);

// What the rules make of one node at a time, from the sizes that a runtime starts with (`initial_type`, where the
// format has one) and from its constants. Making one costs a pass over the model's values. Not thread-safe.
class StoredShapes {
 public:
  struct Result {
    // For each of the node's outputs; absent unless every size is known.
    std::vector<std::optional<std::vector<int64_t>>> outputs;
    std::string misfit;  // How the operands contradict each other; empty if the rule saw nothing.
  };

  explicit StoredShapes(const Model& model);
  ~StoredShapes();

  Result Infer(NodeId node);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace oplens
