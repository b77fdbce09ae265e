// Rules that give nothing, and only say when a node's operands contradict each other.

#include <algorithm>
#include <functional>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void Broadcastable(NodeContext& call) {
  const std::optional<Terms> a = call.Shape(0), b = call.Shape(1);
  if (a && b) CheckBroadcastOnto(call, *a, *b, call.Operand(1));
}

// A scalar is spared, since runtimes differ on whether it has an axis 0.
void HasAxis(NodeContext& call) {
  if (const std::optional<Terms> shape = call.Shape(); shape && !shape->empty()) {
    CheckedAxis(call, call.Scalar("axis"), shape->size());
  }
}

// The second operand has one item for the whole of the first, one for each index along `axis`, or with `block_size`
// one for each block along it.
void PerAxis(NodeContext& call) {
  const std::optional<Terms> data = call.Shape(0), items = call.Shape(1);
  if (!data || !items || items->empty() || (items->size() == 1 && !Differ(items->front(), 1))) return;
  if (data->empty()) return call.Misfit(faults::kOperandRank, call.Describe(1), ", but ", call.Describe(0));
  const std::optional<size_t> axis = CheckedAxis(call, call.Scalar("axis"), data->size());
  const int64_t block = call.Int("block_size");
  if (!axis || block < 0) return;
  Terms wanted = block > 0 ? *data : Terms{(*data)[*axis]};
  if (block > 0) wanted[*axis] = DivideUp(wanted[*axis], block);
  if (std::ranges::equal(*items, wanted, std::not_fn(Differ))) return;
  call.Misfit(faults::kOperandShapes, call.Describe(1), ", but must be ", call.ListText(wanted), " for axis ", *axis,
              " of ", call.Describe(0));
}

// The node has the operand or attribute `needs`, and lacks `forbids`.
void Given(NodeContext& call) {
  if (call.NameOf("needs") != "needs" && !call.Has("needs")) {
    call.Misfit(faults::kParameterValue, "with its other operands and attributes, it needs ", call.NameOf("needs"));
  }
  if (call.Has("forbids")) {
    call.Misfit(faults::kParameterValue, "with its other operands and attributes, it must not have ",
                call.NameOf("forbids"));
  }
}

// The node hands its operands to a graph that has types of its own, or to any of a list of them. It gets its results
// from that graph, or else `outputs` values.
void Calls(NodeContext& call) {
  const string_view name = call.NameOf("graph");
  const Attribute* graphs = call.FindAttribute(name);
  if (!graphs || graphs->kind != AttributeKind::kGraph) return;
  const int64_t outputs = call.Int("outputs", static_cast<int64_t>(call.result_count()));
  for (const Word graph : call.model().items(*graphs)) {
    const Graph& callee = call.model()[GraphId(graph)];
    if (callee.inputs.count == call.operand_count() && callee.outputs.count == outputs) continue;
    return NoteWrongPorts(call, name, callee, call.operand_count(), outputs);
  }
}

// No item of the parameter `items` is negative; with `positive`, all are above 0.
void NotNegative(NodeContext& call) {
  const bool positive = call.Has("positive");
  for (const Term item : call.List("items").value_or(Terms())) {
    if (!item.is_number() || item.real() > 0 || (item.real() == 0 && !positive)) continue;
    call.Misfit(faults::kParameterValue, call.NameOf("items"), " holds ", item.real(), ", but must ",
                positive ? "be positive" : "not be negative");
  }
}

// Just one of the parameters `first` and `second` has items.
void OneOf(NodeContext& call) {
  const auto is_given = [&](string_view name) -> std::optional<bool> {
    if (!call.Has(name)) return false;
    const std::optional<Terms> items = call.List(name);
    return items ? std::optional(!items->empty()) : std::nullopt;
  };
  const std::optional<bool> first = is_given("first");
  if (!first || first != is_given("second")) return;
  call.Misfit(faults::kParameterValue, "it needs either ", call.NameOf("first"), " or ", call.NameOf("second"),
              ", but has ", *first ? "both" : "neither");
}

// Each index picks one element of the data, along `axis`, at its own position along the other axes.
void ElementIndices(NodeContext& call) {
  const std::optional<Terms> data = call.Shape(0), indices = call.Shape(1);
  if (!data || !indices) return;
  if (data->size() != indices->size())
    return call.Misfit(faults::kOperandRank, call.Describe(0), ", but ", call.Describe(1));
  const std::optional<size_t> axis = CheckedAxis(call, call.Int("axis"), data->size());
  if (!axis) return;
  for (size_t other = 0; other < data->size(); ++other) {
    if (other == *axis || !Differ((*data)[other], (*indices)[other]) || IsAtMost((*indices)[other], (*data)[other]))
      continue;
    call.Misfit(faults::kOperandShapes, call.Describe(1), ", longer along axis ", other,
                " than what it indexes: ", call.Describe(0));
  }
  for (const Term index : call.Whole(1).elements) CheckIndex(call, index, (*data)[*axis], *axis);
}

// Each row of the indices picks one slice of the data. A third operand has a new slice for each.
void SliceIndices(NodeContext& call) {
  const std::optional<Terms> data = call.Shape(0), indices = call.Shape(1);
  if (!data || !indices || indices->empty() || !indices->back().is_integer()) return;
  const int64_t first = call.Int("batch_dims"), depth = indices->back().integer();
  if (first < 0 || first > std::ssize(*data)) return;
  if (depth > std::ssize(*data) - first) {
    return call.Misfit(faults::kOperandShapes, call.Describe(1), ", which indexes ", depth, " axes, but ",
                       call.Describe(0));
  }
  const Terms elements = call.Whole(1).elements;
  for (size_t i = 0; depth > 0 && i < elements.size(); ++i) {
    const size_t axis = first + i % depth;
    CheckIndex(call, elements[i], (*data)[axis], axis);
  }
  const std::optional<Terms> updates = call.Shape(2);
  const Terms wanted =
      Joined({std::span(*indices).first(indices->size() - 1), std::span(*data).subspan(first + depth)});
  if (updates && !std::ranges::equal(*updates, wanted, std::not_fn(Differ))) {
    call.Misfit(faults::kOperandShapes, call.Describe(2), ", but the slices that it replaces are ",
                call.ListText(wanted));
  }
}

constexpr NamedRule kFitRules[] = {
    {"not_negative", NotNegative},   {"one_of", OneOf},     {"element_indices", ElementIndices},
    {"slice_indices", SliceIndices}, {"calls", Calls},      {"broadcastable", Broadcastable},
    {"has_axis", HasAxis},           {"per_axis", PerAxis}, {"given", Given}};

}  // namespace

std::span<const NamedRule> FitRules() { return kFitRules; }

}  // namespace oplens::inference
