// Facts of the windows that convolutions and pools slide over a tensor, and of slices.
#include <absl/strings/match.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "core/inference/rules/axes.h"
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

constexpr string_view kSpatial = "DHW*";

// A number for each axis, NAN where it is unknown. Absent if not even their count is known.
using PerAxis = std::optional<std::vector<double>>;

double NumberOf(const Datum& datum) { return datum.is_number() ? datum.number : NAN; }

void Give(const PerAxis& numbers, Reading& out) {
  if (!numbers) return out.Unknown();
  out.is_list = true;
  for (const double number : *numbers) std::isnan(number) ? out.Unknown() : out.Number(number);
}

string_view Role(const NodeView& node, string_view role) { return RoleText(node.op().schema, role); }

// The attribute that has this role, or the several, in a row.
Reading RoleValue(NodeView& node, string_view role) {
  Reading all;
  const nlohmann::json* names = FindRole(node.op().schema, role);
  if (!names) return all;
  for (const nlohmann::json& name : *names) {
    const Reading value = node.AttributeValue(name.get_ref<const std::string&>());
    if (value.is_absent() && names->is_array()) all.Unknown();
    all.items.insert(all.items.end(), value.items.begin(), value.items.end());
    all.is_list |= value.is_list || names->is_array();
  }
  return all;
}

// An axis that the tensor lacks has size 1.
PerAxis SpatialSizes(NodeView& node, ValueId value) {
  const string_view layout = value == kNoValue ? "" : node.LayoutOf(value);
  if (layout.empty()) return std::nullopt;
  const Type& type = node.TypeOf(value);
  if (!type.has_rank && absl::StrContains(layout, '*')) return std::nullopt;
  std::vector<double> sizes;
  for (const int64_t from_end : AxesIn(layout, type.dims.count, kSpatial)) {
    const std::optional<size_t> axis = inference::ToAxis(from_end, type.dims.count);
    const Dim dim = axis ? node[type.dims][*axis] : type.has_rank ? Dim::Number(1) : Dim();
    sizes.push_back(dim.is_number() ? dim.number() : NAN);
  }
  return sizes;
}

PerAxis ImageSizes(NodeView& node) { return SpatialSizes(node, node.Operand(Role(node, "image"))); }

// The spatial items of an attribute with `per_axis` of them for each axis of the image, or for each spatial one.
PerAxis Stated(NodeView& node, const Reading& value, size_t per_axis = 1) {
  if (!value.is_list) return std::nullopt;
  const ValueId image = node.Operand(Role(node, "image"));
  const string_view layout = image == kNoValue ? "" : node.LayoutOf(image);
  if (layout.empty() && !Role(node, "layout_attribute").empty()) return std::nullopt;
  const bool has_all_axes = !absl::StrContains(layout, '*') && value.items.size() == layout.size() * per_axis;
  std::vector<double> numbers;
  for (size_t i = 0; i < value.items.size(); ++i) {
    if (!has_all_axes || absl::StrContains(kSpatial, layout[i / per_axis])) numbers.push_back(NumberOf(value.items[i]));
  }
  return numbers;
}

PerAxis WindowSize(NodeView& node) {
  const Reading stated = RoleValue(node, "size");
  return stated.is_absent() ? SpatialSizes(node, node.Operand(Role(node, "filter"))) : Stated(node, stated);
}

// Strides or dilations, which are 1 unless they are stated.
PerAxis Factors(NodeView& node, string_view role) {
  if (!FindRole(node.op().schema, "strides")) return std::nullopt;
  if (const Reading stated = RoleValue(node, role); !stated.is_absent()) return Stated(node, stated);
  PerAxis ones = WindowSize(node);
  if (!ones) ones = ImageSizes(node);
  if (ones) std::ranges::fill(*ones, 1);
  return ones;
}

PerAxis Padding(NodeView& node) {
  const Reading mode = RoleValue(node, "padding");
  const PerAxis strides = Factors(node, "strides");
  if (!strides || mode.is_unknown()) return std::nullopt;
  const size_t count = strides->size();
  std::vector<double> total(count);
  if (mode.is_absent() || !absl::StartsWith(mode.items[0].text, "SAME")) {
    const bool are_paired = FindRole(node.op().schema, "pad_pairs") != nullptr;
    const Reading stated = RoleValue(node, are_paired ? "pad_pairs" : "pads");
    if (FindRole(node.op().schema, "transposed") && node.FindAttribute("output_shape")) return std::nullopt;
    if (stated.items.empty()) return total;
    const PerAxis pads = Stated(node, stated, 2);
    if (!pads || pads->size() != 2 * count) return std::nullopt;
    for (size_t i = 0; i < 2 * count; ++i) total[are_paired ? i / 2 : i % count] += (*pads)[i];
    return total;
  }
  // SAME pads so that the window takes one position for each stride that begins inside the tensor that it slides over.
  const bool is_transposed = FindRole(node.op().schema, "transposed") && !node.outputs().empty();
  const PerAxis sizes = is_transposed ? SpatialSizes(node, node.outputs()[0]) : ImageSizes(node);
  const PerAxis window = WindowSize(node), dilations = Factors(node, "dilations");
  for (const PerAxis* part : {&sizes, &window, &dilations}) {
    if (!*part || (*part)->size() != count) return std::nullopt;
  }
  for (size_t i = 0; i < count; ++i) {
    const double size = (*sizes)[i], stride = (*strides)[i];
    const double span = ((*window)[i] - 1) * (*dilations)[i] + 1;
    // With a stride of 1, the size makes no difference.
    const double missing = stride == 1 ? span - 1 : (std::ceil(size / stride) - 1) * stride + span - size;
    total[i] = !(stride > 0) ? NAN : missing < 0 ? 0 : missing;
  }
  return total;
}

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
  if (const ValueId listed = node.Operand(Role(node, "axes")); count > 0 && listed != kNoValue) {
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

PerAxis SliceSteps(NodeView& node) {
  const ValueId operand = node.Operand(Role(node, "steps"));
  const auto steps = operand == kNoValue ? std::vector<int64_t>() : node.Integers(operand);
  const auto items = steps ? SliceItems(node, std::ssize(*steps)) : std::nullopt;
  if (!items) return std::nullopt;
  std::vector<double> result;
  for (const int64_t item : *items) result.push_back(item < 0 ? 1 : (*steps)[item]);
  return result;
}

// `which` is "begin" or "end". A bound that is left open is 0 or the axis's size, whichever way the slice runs.
PerAxis SliceBounds(NodeView& node, string_view which) {
  const bool is_end = which == "end";
  const auto bounds = node.Integers(node.Operand(Role(node, which)));
  const auto items = bounds ? SliceItems(node, std::ssize(*bounds)) : std::nullopt;
  if (!items) return std::nullopt;
  const Attribute* offset = is_end ? node.FindAttribute("offset") : nullptr;  // Then `end` counts from `begin`.
  const auto origins = offset && offset->word != 0 ? node.Integers(node.Operand(Role(node, "begin")))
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

void Bounds(const Query& q, Reading& out) { Give(SliceBounds(q.node, q.measure.name), out); }

void Strides(const Query& q, Reading& out) {
  Give(Role(q.node, "steps").empty() ? Factors(q.node, "strides") : SliceSteps(q.node), out);
}

constexpr string_view kWindow[] = {"strides"};
constexpr string_view kSlice[] = {"steps"};
constexpr string_view kWindowOrSlice[] = {"strides", "steps"};
constexpr FactDetails kOfWindow{.needs_any_role = kWindow};
constexpr FactDetails kOfEither{.needs_any_role = kWindowOrSlice};
constexpr FactDetails kOfSlice{.needs_any_role = kSlice};

using enum Takes;
using enum Gives;
constexpr Fact kWindowTable[] = {
    {"window_size", kNode, kNumbers, [](const Query& q, Reading& out) { Give(WindowSize(q.node), out); },
     "the window's size{s}", kNoName, kOfWindow},
    {"strides", kNode, kNumbers, Strides, "the stride{s}", kNoName, kOfEither},
    {"dilations", kNode, kNumbers, [](const Query& q, Reading& out) { Give(Factors(q.node, "dilations"), out); },
     "the dilation{s}", kNoName, kOfWindow},
    {"window_padding", kNode, kNumbers, [](const Query& q, Reading& out) { Give(Padding(q.node), out); }, "the padding",
     kNoName, kOfWindow},
    {"slice_bounds", kNode, kNumbers, Bounds, "the slice's {name}{s}", Names::kBound, kOfSlice},
};

}  // namespace

constexpr std::span<const Fact> kWindowFacts = kWindowTable;

}  // namespace oplens
