#include "core/support/facts/slices.h"

#include <cmath>

#include "core/inference/rules/axes.h"

namespace oplens {
namespace {

bool HasBit(NodeView& node, string_view mask, int64_t item) {
  constexpr int64_t kMaskBits = 32;
  const Attribute* bits = node.FindAttribute(mask);
  return bits && item < kMaskBits && (bits->word >> item & 1);
}

// For each axis of a slice's input, the item of its bounds and steps that concerns it; -1 if it is taken whole.
std::optional<std::vector<int64_t>> SliceItems(NodeView& node, int64_t count) {
  if (node.inputs().empty() || node.inputs()[0] == kNoValue || !node.TypeOf(node.inputs()[0]).has_rank)
    return std::nullopt;
  std::vector<int64_t> items(node.TypeOf(node.inputs()[0]).dims.count, -1);
  if (const ValueId listed = node.Operand(RoleText(node.op().schema, "axes")); count > 0 && listed != kNoValue) {
    const std::optional<std::vector<int64_t>> axes = node.Integers(listed);
    if (!axes || std::ssize(*axes) != count) return std::nullopt;
    for (int64_t i = 0; i < count; ++i) {
      const std::optional<size_t> axis = inference::ToAxis((*axes)[i], items.size());
      if (!axis) return std::nullopt;
      items[*axis] = i;
    }
    return items;
  }
  // Items are matched with axes from the front, and those after an ellipsis from the end.
  int64_t front = 0;
  auto axis = items.begin();
  for (; front < count && !HasBit(node, "ellipsis_mask", front); ++front) {
    if (axis != items.end() && !HasBit(node, "new_axis_mask", front)) *axis++ = front;
  }
  auto last = items.rbegin();
  for (int64_t back = count - 1; back > front && last != items.rend(); --back) {
    if (!HasBit(node, "new_axis_mask", back)) *last++ = back;
  }
  return items;
}

}  // namespace

std::optional<std::vector<double>> SliceSteps(NodeView& node) {
  const ValueId operand = node.Operand(RoleText(node.op().schema, "steps"));
  const auto steps = operand == kNoValue ? std::vector<int64_t>() : node.Integers(operand);
  const auto items = steps ? SliceItems(node, std::ssize(*steps)) : std::nullopt;
  if (!items) return std::nullopt;
  std::vector<double> result;
  for (const int64_t item : *items) result.push_back(item < 0 ? 1 : (*steps)[item]);
  return result;
}

std::optional<std::vector<double>> SliceBounds(NodeView& node, string_view which) {
  const bool is_end = which == "end";
  const auto bounds = node.Integers(node.Operand(RoleText(node.op().schema, which)));
  const auto items = bounds ? SliceItems(node, std::ssize(*bounds)) : std::nullopt;
  if (!items) return std::nullopt;
  const Attribute* offset = is_end ? node.FindAttribute("offset") : nullptr;  // Then `end` counts from `begin`.
  const auto origins = offset && offset->word != 0 ? node.Integers(node.Operand(RoleText(node.op().schema, "begin")))
                                                   : std::vector<int64_t>(bounds->size());
  if (!origins || origins->size() != bounds->size()) return std::nullopt;
  std::vector<double> result;
  for (const Dim dim : node[node.TypeOf(node.inputs()[0]).dims]) {
    const int64_t item = (*items)[result.size()];
    const double size = dim.is_number() ? dim.number() : NAN;
    if (item < 0 || HasBit(node, is_end ? "end_mask" : "begin_mask", item)) {
      result.push_back(is_end ? size : 0);
      continue;
    }
    const double bound =
        static_cast<double>((*bounds)[item]) + (HasBit(node, "begin_mask", item) ? 0 : (*origins)[item]);
    result.push_back(bound < 0 ? bound + size : bound);
  }
  return result;
}

}  // namespace oplens
