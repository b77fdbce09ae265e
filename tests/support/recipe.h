#pragma once

#include <random>

#include "core/ir/model.h"

namespace oplens::test {

// A random network as a list that is easy to edit, for tests that must recover the edits from two models.
struct Recipe {
  static constexpr int kInput = -1;

  struct Layer {
    int id;                   // Its identity through all edits.
    std::string op;           // Of TFLite.
    std::vector<int> inputs;  // Ids of earlier layers.
    int weights = 0;          // The seed of its constant; 0 for none.
    std::string options = "{}";
  };

  enum class Names : uint8_t {
    kStable,     // From the ids.
    kCounted,    // From the op and the position, so that an insertion shifts them.
    kScrambled,  // Those of kStable, dealt out at random.
    kNone,
  };

  struct Built {
    std::shared_ptr<const Model> model;
    std::vector<int> ids;  // By node.
  };

  // Convolutions, activations and joins, in chains with skips and branches.
  static Recipe Random(std::mt19937& random, int size);

  // Puts a layer after the one at `position`, to feed all that this fed. Returns its id.
  int InsertAfter(size_t position, std::string op, int weights = 0);
  // Its consumers then read its first input.
  void Remove(size_t position);
  int CountConsumers(int id) const;
  // "3=ADD(2,0)" for each layer, for a failing test to show.
  std::string Text() const;

  // With `shuffle`, the nodes are in another order that is still topological.
  Built Build(Names names, std::mt19937* shuffle = nullptr) const;

  std::vector<Layer> layers;
  int next_id = 0;
};

}  // namespace oplens::test
