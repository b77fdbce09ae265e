// Ops that pick, repeat or add elements.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

// Exporters write "to the end" as the largest integer of 32 or 64 bits.
constexpr int64_t kEndless = INT32_MAX;

struct Stride {
  int64_t start = 0;
  int64_t step = 1;
};

// Fills in `stride` too.
int64_t CountSlice(int64_t size, int64_t start, int64_t end, int64_t step, Stride& stride) {
  if (size == 0) return 0;
  const int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  stride = {start, step};
  if (step > 0) return end > start ? (end - start - 1) / step + 1 : 0;
  return end < start ? (end - start + 1) / step + 1 : 0;
}

Term SymbolicSlice(Term size, Term start, Term end, Term step) {
  if (step == -1) return start == -1 && end.is_integer() && end.integer() <= -kEndless ? size : Term();
  if (step != 1) return {};
  if (end.is_integer() && end.integer() >= kEndless) end = size;
  if (IsAtMost(0, start) && IsAtMost(start, end) && IsAtMost(end, size)) return end - start;
  // Such as `positions[:, :length]`, where the table is nearly always long enough.
  const bool is_prefix = start == 0 && end.is_symbol() && IsAtMost(0, end) && IsAtMost(1, size);
  return is_prefix ? end.symbols()->NewClipped(end) : Term();
}

void SliceAxes(Call& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Terms> starts = call.List("starts");
  const std::optional<Integers> axes = AxesOrFirst(call, starts ? starts->size() : SIZE_MAX, shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const Terms unknown(axes->size());
  const Terms from = starts.value_or(unknown);
  const Terms to = call.List("ends").value_or(unknown);
  const Terms steps = call.Has("steps") ? call.List("steps").value_or(unknown) : Terms(axes->size(), Term(1));
  if (from.size() != axes->size() || to.size() != axes->size() || steps.size() != axes->size()) return;

  absl::InlinedVector<Stride, 6> strides(shape->size());
  bool exact = true;
  for (size_t i = 0; i < axes->size(); ++i) {
    Term& size = (*shape)[(*axes)[i]];
    const std::optional<Integers> n = ToIntegers(std::array{size, from[i], to[i], steps[i]});
    exact &= n && steps[i] != 0;
    size = n && steps[i] != 0 ? CountSlice((*n)[0], (*n)[1], (*n)[2], (*n)[3], strides[(*axes)[i]])
                              : SymbolicSlice(size, from[i], to[i], steps[i]);
  }
  call.Give(shape);
  if (!exact) return;
  call.Compute([&](Tensors operands, Integers index, size_t) {
    for (size_t axis = 0; axis < index.size(); ++axis)
      index[axis] = strides[axis].start + index[axis] * strides[axis].step;
    return operands[0].At(index);
  });
}

void Gather(Call& call) {
  const std::optional<Terms> data = call.Shape(0);
  const std::optional<Terms> indices = call.Shape(1);
  const std::optional<size_t> axis = data && indices ? ToAxis(call.Int("axis"), data->size()) : std::nullopt;
  if (!axis) return;
  const std::span<const Term> sizes = *data;
  call.Give(Joined({sizes.first(*axis), *indices, sizes.subspan(*axis + 1)}));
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
void GatherSlices(Call& call) {
  const std::optional<Terms> data = call.Shape(0);
  std::optional<Terms> indices = call.Shape(1);
  if (!data || !indices || indices->empty()) return;
  const Term used = indices->back() + call.Int("batch_dims");
  if (!used.is_integer() || used.integer() < 0 || used.integer() > std::ssize(*data)) return;
  indices->pop_back();
  call.Give(Joined({*indices, std::span(*data).subspan(used.integer())}));
}

void Expand(Call& call) {
  const std::optional<Terms> input = call.Shape();
  std::optional<Terms> shape = call.List("shape");
  if (!input || !shape) return;
  for (Term& size : *shape) size = AsSize(size);
  call.Give(Broadcast(*input, *shape));
  call.Compute([](Tensors operands, const Integers& index, size_t) { return operands[0].At(index); });
}

void Tile(Call& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> repeats = call.List("repeats");
  if (!shape || !repeats) return shape || repeats ? call.Give(Terms((shape ? shape : repeats)->size())) : void();
  if (repeats->size() != shape->size()) return;
  for (size_t axis = 0; axis < shape->size(); ++axis) (*shape)[axis] = (*shape)[axis] * AsSize((*repeats)[axis]);
  call.Give(shape);
}

void Pad(Call& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Integers> axes = AxesOrFirst(call, shape->size(), shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const Terms pads = call.List("pads").value_or(Terms(2 * axes->size()));
  if (pads.size() != 2 * axes->size()) return;
  for (size_t i = 0; i < axes->size(); ++i) {
    Term& size = (*shape)[(*axes)[i]];
    size = size + (pads[i] + pads[axes->size() + i]);
  }
  call.Give(shape);
}

// The sizes along `axes` become `sizes`, or unknown without those.
void SetAxes(Call& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Integers> axes = AxesOrFirst(call, shape->size(), shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const Terms sizes = call.List("sizes").value_or(Terms(axes->size()));
  if (sizes.size() != axes->size()) return;
  for (size_t i = 0; i < axes->size(); ++i) (*shape)[(*axes)[i]] = AsSize(sizes[i]);
  call.Give(shape);
}

void InsertAxis(Call& call) {
  std::optional<Terms> shape = call.Shape();
  const std::optional<size_t> axis = shape ? ToAxis(call.Int("axis"), shape->size() + 1) : std::nullopt;
  if (!axis) return;
  shape->insert(shape->begin() + *axis, AsSize(call.Scalar("size")));
  call.Give(shape);
}

constexpr NamedRule kRules[] = {
    {"slice", SliceAxes}, {"gather", Gather}, {"gather_slices", GatherSlices}, {"expand", Expand},
    {"tile", Tile},       {"pad", Pad},       {"set_axes", SetAxes},           {"insert_axis", InsertAxis}};

}  // namespace

std::span<const NamedRule> IndexRules() { return kRules; }

}  // namespace oplens::inference
