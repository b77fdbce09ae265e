#pragma once

#include <vector>

#include "core/ir/model.h"

namespace oplens {

struct StorageSize {
  uint64_t stored_bytes = 0;
  std::optional<uint64_t> dense_bytes;
};

// Counts the positions of a sparse constant's elements as stored, too.
StorageSize SizeOf(const Model& model, const Constant& constant);

struct OpCount {
  string_view domain;
  string_view op;
  uint32_t count = 0;
  std::vector<OpId> versions;  // Versions of one op count together.
  int32_t newest_version = 0;
};

// The ops of these nodes, commonest first.
std::vector<OpCount> CountOps(const Model& model, std::span<const NodeId> nodes);

// Totals over all graphs.
struct Overview {
  explicit Overview(const Model& model);

  std::vector<OpCount> op_counts;  // Commonest first.
  uint32_t partial_nodes = 0;
  uint32_t nodes_with_recorded_origin = 0;
  uint32_t constant_count = 0;
  StorageSize constants;  // Bytes that several constants share are stored once.
};

}  // namespace oplens
