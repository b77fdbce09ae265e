// Ops that pick, repeat or add elements.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void Gather(NodeContext& call) {
  const std::optional<Terms> data = call.Shape(0);
  const std::optional<Terms> indices = call.Shape(1);
  const std::optional<size_t> axis = data && indices ? CheckedAxis(call, call.Int("axis"), data->size()) : std::nullopt;
  if (data && data->empty()) call.Misfit(faults::kOperandRank, call.Describe(0), ", which has no axis to index");
  const std::optional<size_t> shared = axis ? CountOfAxes(call.Int("batch_dims"), indices->size()) : std::nullopt;
  if (!shared) return;
  const std::span<const Term> sizes = *data;
  for (const Term index : call.Whole(1).elements) CheckIndex(call, index, sizes[*axis], *axis);
  call.Give(Joined({sizes.first(*axis), std::span(*indices).subspan(*shared), sizes.subspan(*axis + 1)}));
  if (*shared > 0) return;
  call.Compute([&](Tensors operands, Integers index, size_t) {
    if (operands[0].elements.empty()) return Term();
    const Term chosen = operands[1].At(std::span(index).subspan(*axis, indices->size()));
    const std::optional<size_t> at = ToAxis(chosen, operands[0].dims[*axis]);
    if (!at) return Term();
    index.insert(index.erase(index.begin() + *axis, index.begin() + *axis + indices->size()), *at);
    return operands[0].At(index);
  });
}

// Each row of the indices picks one slice of the data.
void GatherSlices(NodeContext& call) {
  const std::optional<Terms> data = call.Shape(0);
  std::optional<Terms> indices = call.Shape(1);
  if (!data || !indices || indices->empty()) return;
  const Term used = indices->back() + call.Int("batch_dims");
  if (!used.is_integer() || used.integer() < 0 || used.integer() > std::ssize(*data)) return;
  indices->pop_back();
  call.Give(Joined({*indices, std::span(*data).subspan(used.integer())}));
}

void Expand(NodeContext& call) {
  const std::optional<Terms> input = call.Shape();
  std::optional<Terms> shape = call.List("shape");
  if (!input || !shape) return;
  for (Term& size : *shape) size = AsSize(size);
  CheckBroadcast(call, *input, *shape);
  call.Give(Broadcast(*input, *shape));
  call.Compute([](Tensors operands, const Integers& index, size_t) { return operands[0].At(index); });
}

void Tile(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> repeats = call.List("repeats");
  if (!shape || !repeats) return shape || repeats ? call.Give(Terms((shape ? shape : repeats)->size())) : void();
  if (!CheckLength(call, "repeats", repeats->size(), shape->size())) return;
  for (size_t axis = 0; axis < shape->size(); ++axis) (*shape)[axis] = (*shape)[axis] * AsSize((*repeats)[axis]);
  call.Give(shape);
}

// `pads` has all that goes before the axes, then all that goes after; or with `paired`, the two for each axis.
void Pad(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Integers> axes = AxesOrFirst(call, shape->size(), shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const std::optional<Terms> pads = CheckedList(call, "pads", 2 * axes->size());
  if (!pads) return;
  const bool paired = call.Has("paired");
  for (size_t i = 0; i < axes->size(); ++i) {
    Term& size = (*shape)[(*axes)[i]];
    size = size + (paired ? (*pads)[2 * i] + (*pads)[2 * i + 1] : (*pads)[i] + (*pads)[axes->size() + i]);
  }
  call.Give(shape);
}

// The sizes along `axes` become `sizes`, or unknown without those.
void SetAxes(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Integers> axes = AxesOrFirst(call, shape->size(), shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const std::optional<Terms> sizes = CheckedList(call, "sizes", axes->size());
  if (!sizes) return;
  for (size_t i = 0; i < axes->size(); ++i) {
    Term& size = (*shape)[(*axes)[i]];
    const Term stated = (*sizes)[i];
    if (call.Has("only_shrinks") && Differ(size, stated) && size.integer() < stated.integer()) {
      call.Misfit(faults::kParameterValue, call.NameOf("sizes"), " is ", stated.integer(), ", but ", call.Describe(0));
    }
    size = AsSize(stated);
  }
  call.Give(shape);
}

void InsertAxis(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? CheckedAxis(call, call.Int("axis"), shape->size() + 1) : std::nullopt;
  if (!axis) return;
  shape->insert(shape->begin() + *axis, AsSize(call.Scalar("size")));
  call.Give(shape);
}

constexpr NamedRule kIndexRules[] = {
    {"gather", Gather}, {"gather_slices", GatherSlices}, {"expand", Expand},         {"tile", Tile},
    {"pad", Pad},       {"set_axes", SetAxes},           {"insert_axis", InsertAxis}};

}  // namespace

std::span<const NamedRule> IndexRules() { return kIndexRules; }

}  // namespace oplens::inference
