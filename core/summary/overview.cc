#include "core/summary/overview.h"

#include <algorithm>
#include <map>

#include "core/ir/tensor_data.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

void CountNodes(const Model& model, Overview& overview) {
  std::vector<uint32_t> by_op(model.op_count());
  for (const NodeId node : model.nodes()) {
    ++by_op[Index(model[node].op)];
    overview.partial_nodes += !Gap(model, node).empty();
    overview.nodes_with_recorded_origin += model[node].origin != kNoOrigin;
  }
  // Versions of one op count together.
  std::map<std::pair<string_view, string_view>, uint32_t> by_name;
  for (const OpId op : model.ops()) {
    if (by_op[Index(op)] > 0) by_name[{model[model[op].name], model[model[op].domain]}] += by_op[Index(op)];
  }
  for (const auto& [name, count] : by_name) overview.op_counts.push_back({name.second, name.first, count});
  std::ranges::stable_sort(overview.op_counts, std::greater(), &Overview::OpCount::count);
}

void CountConstants(const Model& model, Overview& overview) {
  struct Stored {
    FileId file;
    uint64_t offset;
    uint64_t bytes;
    auto operator<=>(const Stored&) const = default;
  };
  std::vector<Stored> stored;
  stored.reserve(model.constant_count());
  std::optional<uint64_t>& dense = overview.constants.dense_bytes = 0;
  for (const ValueId value : model.values()) {
    if (model[value].constant == kNoConstant) continue;
    const Constant& constant = model[model[value].constant];
    const StorageSize size = SizeOf(model, constant);
    ++overview.constant_count;
    stored.push_back({constant.file, constant.bytes.offset, size.stored_bytes});
    if (dense && (!size.dense_bytes || __builtin_add_overflow(*dense, *size.dense_bytes, &*dense))) dense.reset();
  }
  std::ranges::sort(stored);
  stored.erase(std::unique(stored.begin(), stored.end()), stored.end());
  for (const Stored& range : stored) overview.constants.stored_bytes += range.bytes;
}

}  // namespace

StorageSize SizeOf(const Model& model, const Constant& constant) {
  StorageSize size{constant.bytes.size, DenseBytes(model, constant.type)};
  if (constant.sparsity == kNoSparsity) return size;
  const auto add = [&](ConstantId positions) {
    if (positions != kNoConstant) size.stored_bytes += model[positions].bytes.size;
  };
  add(model[constant.sparsity].indices);
  for (const Sparsity::Level& level : model[constant.sparsity].levels) {
    add(level.segments);
    add(level.indices);
  }
  return size;
}

Overview::Overview(const Model& model) {
  CountNodes(model, *this);
  CountConstants(model, *this);
}

}  // namespace oplens
