#include "core/inference/rules/axes.h"

#include <absl/strings/str_join.h>

#include <numeric>

namespace oplens::inference {

std::optional<size_t> ToAxis(Term axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (!axis.is_integer() || axis.integer() < -count || axis.integer() >= count) return std::nullopt;
  return axis.integer() < 0 ? axis.integer() + count : axis.integer();
}

std::optional<size_t> CountOfAxes(Term axis, size_t rank) {
  return axis == static_cast<int64_t>(rank) ? rank : ToAxis(axis, rank);
}

std::optional<Integers> ToAxes(std::span<const Term> axes, size_t rank) {
  if (rank > kHighestRank) return std::nullopt;
  Integers result;
  for (const Term term : axes) {
    const std::optional<size_t> axis = ToAxis(term, rank);
    if (!axis || std::ranges::count(result, static_cast<int64_t>(*axis)) > 0) return std::nullopt;
    result.push_back(*axis);
  }
  return result;
}

std::optional<AxisSet> ToAxisSet(std::span<const Term> axes, size_t rank) {
  const std::optional<Integers> list = ToAxes(axes, rank);
  if (!list) return std::nullopt;
  AxisSet set;
  for (const int64_t axis : *list) set.set(axis);
  return set;
}

std::optional<size_t> CheckedAxis(NodeContext& call, Term axis, size_t rank) {
  const std::optional<size_t> result = ToAxis(axis, rank);
  // Runtimes differ on whether a scalar has an axis 0.
  if (!result && axis.is_integer() && rank > 0) {
    call.Misfit(faults::kParameterValue, "axis ", axis.integer(), " is not among the ", rank,
                rank == 1 ? " axis" : " axes", " that it can name: ", call.Describe(0));
  }
  return result;
}

std::optional<Integers> CheckedAxes(NodeContext& call, std::span<const Term> axes, size_t rank) {
  for (const Term axis : axes) CheckedAxis(call, axis, rank);
  std::optional<Integers> result = ToAxes(axes, rank);
  // One that is out of range has been the node's misfit already.
  if (!result && rank > 0 && rank <= kHighestRank && ToIntegers(axes)) {
    call.Misfit(faults::kParameterValue, "the axes ", call.ListText(axes), " name one axis twice");
  }
  return result;
}

std::optional<Integers> AxesOrFirst(NodeContext& call, size_t count, size_t rank) {
  if (call.Has("axes")) {
    const std::optional<Terms> axes = call.List("axes");
    return axes ? CheckedAxes(call, *axes, rank) : std::nullopt;
  }
  if (count > rank) return std::nullopt;
  Integers axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void DemandSize(NodeContext& call, Term size, const Integers& choices) {
  // Only nodes that all run must agree.
  if (!size.is_symbol() || call.is_spoiled() || call.facts().findings().reach() != Reach::kRuns ||
      call.model().dialect().Setting("runs_on_demand"))
    return;
  const std::optional<OpenSizes::Conflict> conflict = call.facts().open_sizes().Demand(size, choices);
  if (!conflict) return;
  const auto name = [&](Term term) { return call.ListText(Terms{term}); };
  call.Misfit(faults::kOperandShapes, call.Describe(0), ", and the node needs the size ", name(size), " to be ",
              absl::StrJoin(choices, " or "),
              conflict->earlier.empty() ? ", which it never is"
                                        : absl::StrCat(", but others need ", name(size.symbols()->Of(conflict->size)),
                                                       " to be ", absl::StrJoin(conflict->earlier, " or ")));
}

void DemandEqual(NodeContext& call, Term a, Term b) {
  if (a.is_integer()) std::swap(a, b);
  if (b.is_integer()) DemandSize(call, a, {b.integer()});
}

bool CheckLength(NodeContext& call, string_view parameter, size_t length, size_t needed) {
  if (length == needed) return true;
  call.Misfit(faults::kParameterValue, call.NameOf(parameter), " has ", length, length == 1 ? " item" : " items",
              " and needs ", needed, ": ", call.Describe(0));
  return false;
}

std::optional<Terms> CheckedList(NodeContext& call, string_view parameter, size_t needed) {
  if (!CheckLength(call, parameter, call.Length(parameter).value_or(needed), needed)) return std::nullopt;
  return call.List(parameter).value_or(Terms(needed));
}

void CheckIndex(NodeContext& call, Term index, Term size, size_t axis) {
  if (!size.is_integer()) return;
  if (index.is_integer() && !ToAxis(index, size.integer())) {
    call.Misfit(faults::kIndexRange, call.Describe(0), ", whose axis ", axis, " has no index ", index.integer());
  } else if (index.is_symbol() && IsAtMost(size, LeastValue(index))) {
    call.Misfit(faults::kIndexRange, call.Describe(0), ", whose axis ", axis, " has none of the indices ",
                call.ListText({&index, 1}));
  }
}

void NoteWrongPorts(NodeContext& call, string_view name, const Graph& graph, size_t inputs, size_t outputs) {
  call.Note(faults::kSubgraphPorts, name, " takes ", graph.inputs.count, " and returns ", graph.outputs.count,
            ", but the node passes ", inputs, " and expects ", outputs, outputs == 1 ? " value" : " values");
}

void CheckBroadcast(NodeContext& call, std::span<const Term> a, std::span<const Term> b) {
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const Term x = a[a.size() - back], y = b[b.size() - back];
    if (x == 1 || y == 1) continue;
    if (x.is_integer() != y.is_integer())
      DemandSize(call, x.is_integer() ? y : x, {1, (x.is_integer() ? x : y).integer()});
    if (!Differ(x, y)) continue;
    return call.Misfit(faults::kOperandShapes, "the shapes ", call.ListText(a), " and ", call.ListText(b),
                       " do not broadcast: ", x.integer(), " meets ", y.integer());
  }
}

void CheckBroadcastOnto(NodeContext& call, std::span<const Term> whole, std::span<const Term> shape, ValueId value) {
  CheckBroadcast(call, whole, shape);
  const auto keeps = [](Term size, Term wanted) { return wanted != 1 || !Differ(size, wanted); };
  if (shape.size() <= whole.size() && std::equal(shape.rbegin(), shape.rend(), whole.rbegin(), keeps)) return;
  call.Misfit(faults::kOperandShapes, call.Describe(value), ", which does not broadcast to ", call.ListText(whole));
}

Term BroadcastSize(Term a, Term b) {
  if (a == b || b == 1) return a;
  if (a == 1) return b;
  if (a.is_integer() != b.is_integer()) return a.is_integer() ? a : b;
  // Either of two symbols may turn out to be 1, unless one cannot, or is known not to exceed the other.
  if (!a.is_symbol() || !b.is_symbol()) return {};
  if (IsNeverOne(a) != IsNeverOne(b)) return IsNeverOne(a) ? a : b;
  return a.symbols()->IsClipped(b, a) ? a : a.symbols()->IsClipped(a, b) ? b : Term();
}

Terms Broadcast(const Terms& a, const Terms& b) {
  if (a.size() < b.size()) return Broadcast(b, a);
  Terms result = a;
  const size_t lead = a.size() - b.size();
  for (size_t i = 0; i < b.size(); ++i) result[lead + i] = BroadcastSize(a[lead + i], b[i]);
  return result;
}

Terms Joined(std::initializer_list<std::span<const Term>> parts) {
  Terms joined;
  for (const std::span<const Term> part : parts) joined.insert(joined.end(), part.begin(), part.end());
  return joined;
}

Term DivideUp(Term a, Term b) { return a.is_integer() && b.is_integer() ? (a + b - 1) / b : a / b; }

void KeepElements(NodeContext& call) {
  call.Compute([](Tensors operands, const Integers&, size_t flat) { return operands[0][flat]; });
}

}  // namespace oplens::inference
