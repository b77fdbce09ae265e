#include "core/summary/overview.h"

#include <algorithm>
#include <map>

#include "core/ir/tensor_data.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

std::vector<OpCount> RankOps(const Model& model, std::span<const uint32_t> by_op) {
  std::map<std::pair<string_view, string_view>, OpCount> by_name;
  for (const OpId op : model.ops()) {
    if (by_op[Index(op)] == 0) continue;
    const string_view name = model[model[op].name];
    const string_view domain = model[model[op].domain];
    OpCount& count = by_name.try_emplace({name, domain}, OpCount{domain, name}).first->second;
    count.count += by_op[Index(op)];
    count.versions.push_back(op);
    count.newest_version = std::max(count.newest_version, model[op].version);
  }
  std::vector<OpCount> counts;
  counts.reserve(by_name.size());
  for (auto& [name, count] : by_name) counts.push_back(std::move(count));
  std::ranges::stable_sort(counts, std::greater(), &OpCount::count);
  return counts;
}

void CountNodes(const Model& model, Overview& overview) {
  std::vector<uint32_t> by_op(model.op_count());
  for (const NodeId node : model.nodes()) {
    ++by_op[Index(model[node].op)];
    overview.partial_nodes += !Gap(model, node).empty();
    overview.nodes_with_recorded_origin += model[node].origin != kNoOrigin;
  }
  overview.op_counts = RankOps(model, by_op);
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
  // Writers lay constants out in order, forwards or backwards.
  if (!std::ranges::is_sorted(stored) && !std::ranges::is_sorted(stored, std::greater())) std::ranges::sort(stored);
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

std::vector<OpCount> CountOps(const Model& model, std::span<const NodeId> nodes) {
  std::vector<uint32_t> by_op(model.op_count());
  for (const NodeId node : nodes) ++by_op[Index(model[node].op)];
  return RankOps(model, by_op);
}

Overview::Overview(const Model& model) {
  CountNodes(model, *this);
  CountConstants(model, *this);
}

}  // namespace oplens
