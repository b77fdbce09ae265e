// Ops that take a run of elements along each axis.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

// Exporters write "to the end" as the largest integer of 32 or 64 bits.
constexpr int64_t kEndless = INT32_MAX;

// What a slice takes along one axis. `start` is unknown unless all is numbers.
struct Cut {
  Term count;
  Term start = 0;
  int64_t step = 1;
};
using Cuts = absl::InlinedVector<Cut, 6>;

Cut CutNumbers(int64_t size, int64_t start, int64_t end, int64_t step) {
  if (size == 0) return {0};
  // Backwards from before the first element, implementations take one element or none.
  if (step == 0 || (step < 0 && start < -size)) return {Term(), Term()};
  const int64_t last = step > 0 ? size : size - 1;
  start = std::clamp<int64_t>(start < 0 ? start + size : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + size : end, step > 0 ? 0 : -1, last);
  if (step > 0) return {end > start ? (end - start - 1) / step + 1 : 0, start, step};
  return {end < start ? (end - start + 1) / step + 1 : 0, start, step};
}

Term CountSymbolicSlice(Term size, Term start, Term end, Term step) {
  if (step == -1) return start == -1 && end.is_integer() && end.integer() <= -kEndless ? size : Term();
  if (step != 1) return {};
  if (end.is_integer() && end.integer() >= kEndless) end = size;
  if (IsAtMost(0, start) && IsAtMost(start, end) && IsAtMost(end, size)) return end - start;
  // Such as `positions[:, :length]`, where the table is nearly always long enough.
  const bool is_prefix = start == 0 && end.is_symbol() && IsAtMost(0, end) && IsAtMost(1, size);
  return is_prefix ? end.symbols()->NewClipped(end) : Term();
}

Cut CutAxis(Term size, Term start, Term end, Term step) {
  const std::optional<Integers> n = ToIntegers(std::array{size, start, end, step});
  return n ? CutNumbers((*n)[0], (*n)[1], (*n)[2], (*n)[3]) : Cut{CountSymbolicSlice(size, start, end, step), Term()};
}

Cuts WholeAxes(const Terms& shape) {
  Cuts cuts;
  for (const Term size : shape) cuts.push_back({size});
  return cuts;
}

Terms Counts(const Cuts& cuts) {
  Terms counts;
  for (const Cut& cut : cuts) counts.push_back(cut.count);
  return counts;
}

// `shape` is the counts, perhaps with axes of size 1 added or dropped.
void GiveSlice(NodeContext& call, const Cuts& cuts, const Terms& shape) {
  call.Give(shape);
  if (!std::ranges::all_of(cuts, [](const Cut& cut) { return cut.start.is_integer() && IsAtMost(1, cut.count); }))
    return;
  call.Compute([&](Tensors operands, const Integers&, size_t flat) {
    Integers index(cuts.size());
    for (size_t axis = cuts.size(); axis-- > 0; flat /= cuts[axis].count.integer()) {
      const Term at =
          cuts[axis].start + Term(static_cast<int64_t>(flat) % cuts[axis].count.integer()) * cuts[axis].step;
      if (!at.is_integer()) return Term();
      index[axis] = at.integer();
    }
    return operands[0].At(index);
  });
}

void SliceAxes(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const std::optional<Terms> starts = call.List("starts");
  const std::optional<Integers> axes = AxesOrFirst(call, starts ? starts->size() : SIZE_MAX, shape->size());
  if (!axes) return call.Give(Terms(shape->size()));
  const std::optional<Terms> begins = CheckedList(call, "starts", axes->size());
  const std::optional<Terms> ends = CheckedList(call, "ends", axes->size());
  const std::optional<Terms> strides =
      call.Has("steps") ? CheckedList(call, "steps", axes->size()) : Terms(axes->size(), Term(1));
  if (!begins || !ends || !strides) return;
  const Terms &from = *begins, &to = *ends, &steps = *strides;
  if (std::ranges::count(steps, Term(0)) > 0) call.Misfit(faults::kParameterValue, "a step is 0");
  Cuts cuts = WholeAxes(*shape);
  for (size_t i = 0; i < axes->size(); ++i) {
    // Backwards "to the end" takes nothing by the specification, and all that is left in ONNX Runtime.
    const bool is_disputed = IsAtMost(steps[i], -1) && (to[i] == INT32_MAX || to[i] == INT64_MAX);
    cuts[(*axes)[i]] = is_disputed ? Cut{Term(), Term()} : CutAxis((*shape)[(*axes)[i]], from[i], to[i], steps[i]);
  }
  GiveSlice(call, cuts, Counts(cuts));
}

// A size of -1 takes the rest of its axis.
void SliceBySize(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape(), begin = call.List("begin"), sizes = call.List("size");
  if (!shape || !begin || !sizes || begin->size() != shape->size() || sizes->size() != shape->size()) return;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const Term end = (*begin)[axis] + (*sizes)[axis];
    if (!IsAtMost(0, (*sizes)[axis]) || !Differ(end, (*shape)[axis]) || IsAtMost(end, (*shape)[axis])) continue;
    call.Misfit(faults::kOperandShapes, call.Describe(0), ", but the slice of its axis ", axis, " ends at ",
                end.integer());
  }
  Cuts cuts;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    const Term start = (*begin)[axis], size = (*sizes)[axis];
    cuts.push_back({AsSize(size == -1 ? (*shape)[axis] - start : size), start});
  }
  GiveSlice(call, cuts, Counts(cuts));
}

// Python's indexing. Bit N of each mask says what item N is: `:b`, `a:`, `...`, `None`, or a single position.
void StridedSlice(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape(), begin = call.List("begin"), end = call.List("end");
  const Integers steps = call.Ints("strides");
  const size_t items = steps.size();
  if (!shape || !begin || !end || begin->size() != items || end->size() != items || items > kHighestRank) return;
  const auto mask = [&](string_view name) { return AxisSet(call.Int(name) & ((int64_t{1} << items) - 1)); };
  const AxisSet from_start = mask("begin_mask"), to_end = mask("end_mask"), is_ellipsis = mask("ellipsis_mask"),
                is_new = mask("new_axis_mask"), is_single = mask("shrink_axis_mask");
  const size_t named_axes = items - (is_ellipsis | is_new).count();
  if (is_ellipsis.count() > 1 || named_axes > shape->size()) return;

  Cuts cuts = WholeAxes(*shape);
  Terms result;
  size_t axis = 0;
  for (size_t i = 0; i < items; ++i) {
    if (is_ellipsis[i]) {
      for (size_t left = shape->size() - named_axes; left > 0; --left) result.push_back((*shape)[axis++]);
    } else if (is_new[i]) {
      result.emplace_back(1);
    } else if (is_single[i]) {
      const Term at = from_start[i] ? Term() : (*begin)[i];
      cuts[axis] = {1, IsAtMost(0, at) ? at : at + (*shape)[axis]};
      ++axis;
    } else {
      const bool is_forward = steps[i] > 0;
      cuts[axis] = CutAxis((*shape)[axis], from_start[i] ? Term(is_forward ? 0 : -1) : (*begin)[i],
                           to_end[i] ? Term(is_forward ? INT64_MAX : INT64_MIN) : (*end)[i], steps[i]);
      result.push_back(cuts[axis++].count);
    }
  }
  GiveSlice(call, cuts, Joined({result, std::span(*shape).subspan(axis)}));
}

constexpr NamedRule kSliceRules[] = {
    {"slice", SliceAxes}, {"slice_by_size", SliceBySize}, {"strided_slice", StridedSlice}};

}  // namespace

std::span<const NamedRule> SliceRules() { return kSliceRules; }

}  // namespace oplens::inference
