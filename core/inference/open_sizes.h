#pragma once

#include "core/inference/term.h"

namespace oplens::inference {

// The sizes that the model's caller chooses, and the numbers that its nodes leave for each. One node may need `length`
// to be 8 and another to be 1 or 2: each can run, but never both.
class OpenSizes {
 public:
  // For each named dimension of an input.
  void Add(Dim dim);
  bool contains(Dim dim) const { return sizes_.contains(dim); }

  struct Conflict {
    Dim size;
    Integers earlier;  // What the nodes before needed it to be. Empty if no number serves even this demand.
  };
  // Notes that `size` must be one of `choices`, and says if it then has no value left.
  std::optional<Conflict> Demand(Term size, std::span<const int64_t> choices);

 private:
  struct Size {
    bool is_shared = false;  // By several axes. Runtimes do not hold those equal, and tools name unlike ones alike.
    std::optional<Integers> choices;
  };

  absl::flat_hash_map<Dim, Size> sizes_;
};

}  // namespace oplens::inference
