#pragma once

#include "core/cost/cost.h"
#include "core/layers/kernels.h"
#include "core/lineage/ancestry.h"

// A model's layers, the heaviest first. docs/layers.md says what a layer is.
namespace oplens {

enum class RankBy : uint8_t { kMacs, kParameters, kActivations, kTime };

struct Layer {
  std::string name;
  NodeId node = kNoNode;  // The first that multiplies, or else the first.
  uint32_t node_count = 0;
  Formula macs;
  Amount parameters;
  Amount activation_bytes;  // Of all that its nodes compute in one run.
  double microseconds = 0;
  std::vector<std::string> providers;
};

struct LayerQuery {
  RankBy by = RankBy::kMacs;
  uint32_t depth = 0;                  // The most steps in a layer's name, or 0 for all.
  string_view signature;               // Empty for the usual run.
  const Ancestry* ancestry = nullptr;  // For layers of the files that the model was made from.
  std::span<const TimedKernel> kernels;
  bool by_node = false;  // Each node is a layer of its own, named by its address.
};

struct LayerRanking {
  // NOT_FOUND for a signature that the model lacks.
  static absl::StatusOr<LayerRanking> Of(const Model& model, const LayerQuery& query);

  // What it is ranked by: the known part, with every open size set to 1.
  double Weight(const Layer& layer) const;
  // Whether that is all of it.
  bool IsKnown(const Layer& layer) const;

  RankBy by = RankBy::kMacs;
  size_t entry_point = 0;  // The position among EntryPoints of the run that was counted.
  std::vector<Layer> layers;
  std::vector<uint32_t> order;  // Positions in `layers`, the heaviest first.
  double total_weight = 0;      // The time that could not be placed included.
  double microseconds = 0;
  double microseconds_by_order = 0;
  std::vector<TimedKernel> unplaced;  // The slowest first.
};

}  // namespace oplens
