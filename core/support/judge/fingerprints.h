#pragma once

#include "core/ir/model.h"

namespace oplens {

// Numbers a model's nodes so that two share a fingerprint only if no fact that reads at most Reads::kStorage can tell
// them apart. A model of any size is then judged only as often as it has different layers.
struct Fingerprints {
  static constexpr uint32_t kNone = UINT32_MAX;  // For a node that is unlike the others, once the table is full.

  // `folds` is as in Subject.
  Fingerprints(const Model& model, std::span<const uint8_t> folds);

  uint32_t count() const { return is_quantized.size(); }

  std::vector<uint32_t> of_node;
  std::vector<NodeId> samples;     // The first node of each fingerprint, and those that have none.
  std::vector<bool> is_quantized;  // By fingerprint: whether an operand is.
};

}  // namespace oplens
