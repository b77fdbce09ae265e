#include "core/cost/einsum.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

namespace oplens {
namespace {

// The dimension that the letter at `position` names. A dot stands for the ellipsis.
Dim DimOf(const Model& model, ValueId operand, string_view letters, size_t position) {
  const std::span<const Dim> dims = model[model.type(operand).dims];
  const size_t axis = letters.find('.') < position ? dims.size() - (letters.size() - position) : position;
  return axis < dims.size() ? dims[axis] : Dim();
}

}  // namespace

Counted EinsumMacs(const Model& model, NodeId node, OpenSizes& sizes) {
  constexpr size_t kLongestEquation = 256;
  const Attribute* attribute = model.FindAttribute(node, "equation");
  const std::span<const ValueId> inputs = model.inputs(node), outputs = model.outputs(node);
  if (inputs.size() == 1) return {};
  if (!attribute || attribute->kind != AttributeKind::kString || attribute->is_list || inputs.size() != 2 ||
      outputs.size() != 1 || inputs[0] == kNoValue || inputs[1] == kNoValue || outputs[0] == kNoValue) {
    return {Formula::Unknown()};
  }
  const std::string equation = absl::StrReplaceAll(model[StringId(attribute->word)], {{" ", ""}, {"...", "."}});
  const std::pair<string_view, string_view> sides = absl::StrSplit(equation, "->");
  const std::pair<string_view, string_view> operands = absl::StrSplit(sides.first, ',');
  const auto [left, right] = operands;
  const bool sums_ellipsis =
      absl::StrContains(equation, "->") && absl::StrContains(sides.first, '.') && !absl::StrContains(sides.second, '.');
  if (equation.size() > kLongestEquation || !absl::StrContains(sides.first, ',') || sums_ellipsis) {
    return {Formula::Unknown()};
  }

  // Each element of the result is one dot product, along the axes that both operands have and the result lacks.
  std::vector<Dim> summed;
  for (size_t i = 0; i < left.size(); ++i) {
    const char letter = left[i];
    if (letter == '.' || left.find(letter) < i || !absl::StrContains(right, letter)) continue;
    if (absl::StrContains(sides.second, letter)) continue;
    const Dim own = DimOf(model, inputs[0], left, i), other = DimOf(model, inputs[1], right, right.find(letter));
    summed.push_back(sizes.Of(own).is_known() ? own : other);
  }
  if (summed.empty()) return {};  // An elementwise or outer product.
  const Formula length = sizes.Product(summed);
  const Type& result = model.type(outputs[0]);
  if (!length.is_known() || !sizes.Explains(result)) {
    return {Formula::Unknown(), length.is_known() ? outputs[0] : inputs[0]};
  }
  return {sizes.Product(model[result.dims]) * length};
}

}  // namespace oplens
