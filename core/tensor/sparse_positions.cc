#include "core/tensor/sparse_positions.h"

#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

constexpr uint64_t kMostSparseElements = 1 << 27;

std::vector<int64_t> Indices(const Model& model, ConstantId indices) {
  std::optional<std::vector<int64_t>> read = ReadIntegers(model, indices, kMostSparseElements);
  if (!read) ThrowMalformed("the positions of its elements cannot be read, or number more than ", kMostSparseElements);
  return *std::move(read);
}

[[noreturn]] void ThrowBadPositions() { ThrowMalformed("the positions of its elements do not fit its shape"); }

uint64_t Within(int64_t index, uint64_t size) {
  if (index < 0 || static_cast<uint64_t>(index) >= size) ThrowBadPositions();
  return index;
}

std::vector<uint64_t> ListedPositions(const Model& model, ConstantId listed, std::span<const Dim> dims,
                                      uint64_t count) {
  const std::vector<int64_t> indices = Indices(model, listed);
  std::vector<uint64_t> positions;
  if (model[model[listed].type].dims.count == 1) {
    for (const int64_t index : indices) positions.push_back(Within(index, count));
    return positions;
  }
  if (dims.empty() || indices.size() % dims.size() != 0) ThrowBadPositions();
  for (auto index = indices.begin(); index != indices.end();) {
    uint64_t& position = positions.emplace_back(0);
    for (const Dim dim : dims) position = position * dim.number() + Within(*index++, dim.number());
  }
  return positions;
}

// A level runs over a dimension of the tensor, counted in blocks, or over one of the block.
struct Axis {
  uint64_t size;
  uint64_t stride;
};

std::vector<Axis> AxesOf(const Sparsity& sparsity, std::span<const Dim> dims) {
  std::vector<Axis> axes(dims.size());
  uint64_t stride = 1;
  for (size_t i = dims.size(); i-- > 0; stride *= dims[i].number())
    axes[i] = {static_cast<uint64_t>(dims[i].number()), stride};
  const size_t levels = dims.size() + sparsity.block_map.size();
  if (sparsity.levels.size() != levels || sparsity.traversal_order.size() != levels) ThrowBadPositions();
  for (const int32_t blocked : sparsity.block_map) {
    const auto level = std::ranges::find(sparsity.traversal_order, static_cast<int32_t>(axes.size()));
    const Axis whole = axes[Within(blocked, dims.size())];
    const int64_t block = sparsity.levels[Within(level - sparsity.traversal_order.begin(), levels)].dense_size;
    if (block <= 0 || whole.size % block != 0) ThrowBadPositions();
    axes[blocked] = {whole.size / block, whole.stride * block};
    axes.push_back({static_cast<uint64_t>(block), whole.stride});
  }
  return axes;
}

std::vector<uint64_t> LevelPositions(const Model& model, const Sparsity& sparsity, std::span<const Dim> dims) {
  const std::vector<Axis> axes = AxesOf(sparsity, dims);
  std::vector<uint64_t> positions = {0};
  for (size_t i = 0; i < axes.size(); ++i) {
    const Sparsity::Level& level = sparsity.levels[i];
    const Axis axis = axes[Within(sparsity.traversal_order[i], axes.size())];
    std::vector<uint64_t> deeper;
    if (level.indices == kNoConstant) {
      if (axis.size > kMostSparseElements / std::max<size_t>(positions.size(), 1)) ThrowBadPositions();
      for (const uint64_t position : positions) {
        for (uint64_t index = 0; index < axis.size; ++index) deeper.push_back(position + index * axis.stride);
      }
    } else {
      const std::vector<int64_t> segments = Indices(model, level.segments);
      const std::vector<int64_t> indices = Indices(model, level.indices);
      if (segments.size() != positions.size() + 1 || segments[0] != 0 || !std::ranges::is_sorted(segments))
        ThrowBadPositions();
      for (size_t row = 0; row < positions.size(); ++row) {
        for (int64_t at = segments[row]; at < segments[row + 1]; ++at) {
          deeper.push_back(positions[row] + Within(indices[Within(at, indices.size())], axis.size) * axis.stride);
        }
      }
    }
    positions = std::move(deeper);
  }
  return positions;
}

}  // namespace

std::vector<uint64_t> SparsePositions(const Model& model, const Constant& constant) {
  const Sparsity& sparsity = model[constant.sparsity];
  const std::span<const Dim> dims = model[model[constant.type].dims];
  const uint64_t count = ElementCount(model, constant.type).value_or(0);
  std::vector<uint64_t> positions = sparsity.indices != kNoConstant
                                        ? ListedPositions(model, sparsity.indices, dims, count)
                                        : LevelPositions(model, sparsity, dims);
  if (positions.size() > count) ThrowBadPositions();
  return positions;
}

}  // namespace oplens
