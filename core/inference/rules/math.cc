// Elementwise ops, products and reductions.

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

void FoldElementwise(NodeContext& call) {
  if (!call.step().fold) return;
  call.Compute([&](Tensors operands, const Integers& index, size_t) {
    Terms terms;
    for (const SmallTensor& operand : operands) terms.push_back(operand.At(index));
    return call.step().fold(terms);
  });
}

void Same(NodeContext& call) {
  call.Give(call.Shape());
  FoldElementwise(call);
}

void BroadcastAll(NodeContext& call) {
  std::optional<Terms> result = call.Shape();
  for (size_t i = 1; result && i < call.operand_count(); ++i) {
    const std::optional<Terms> shape = call.Shape(i);
    if (shape) CheckBroadcast(call, *result, *shape);
    result = shape ? std::optional(Broadcast(*result, *shape)) : std::nullopt;
  }
  call.Give(result);
  FoldElementwise(call);
}

void CheckFactors(NodeContext& call, const Terms& a, const Terms& b) {
  const Term columns = a.rbegin()[a.size() > 1 && call.Int("transA") ? 1 : 0];
  const Term rows = b.rbegin()[b.size() > 1 && !call.Int("transB") ? 1 : 0];
  DemandEqual(call, columns, rows);
  // `2*length` is `length` only where both are empty.
  const auto is_multiple = [](Term large, Term small) { return small.is_symbol() && IsNeverOne(large / small); };
  if (!Differ(columns, rows) && !is_multiple(columns, rows) && !is_multiple(rows, columns)) return;
  call.Misfit(faults::kOperandShapes, call.Describe(0), " and ", call.Describe(1),
              ", whose inner sizes differ: ", call.ListText(Terms{columns, rows}));
}

void MatMul(NodeContext& call) {
  std::optional<Terms> a = call.Shape(0);
  std::optional<Terms> b = call.Shape(1);
  if (call.Has("rank")) {
    a = a.value_or(Terms(call.Int("rank")));
    b = b.value_or(Terms(call.Int("rank")));
  }
  for (const size_t i : {0, 1}) {
    const std::optional<Terms>& shape = i == 0 ? a : b;
    if (!shape || (call.Has("rank") ? std::ssize(*shape) == call.Int("rank") : !shape->empty())) continue;
    call.Misfit(faults::kOperandRank, call.Describe(i), ", which is no matrix");
  }
  if (!a || !b || a->empty() || b->empty()) return;
  // With transBatchA or transBatchB, that operand is laid out as [rows, batch..., columns].
  for (const auto& [shape, flag] : {std::pair(&*a, "transBatchA"), std::pair(&*b, "transBatchB")}) {
    if (call.Int(flag) == 0) continue;
    if (a->size() < 3 || a->size() != b->size()) {
      return call.Misfit(faults::kOperandRank, flag, " needs operands of one rank, at least 3, but ", call.Describe(0),
                         " and ", call.Describe(1));
    }
    std::rotate(shape->begin(), shape->begin() + 1, shape->end() - 1);
  }
  CheckFactors(call, *a, *b);
  // A vector has no side that stays.
  Terms kept;
  if (a->size() > 1) kept.push_back(a->rbegin()[call.Int("transA") ? 0 : 1]);
  if (b->size() > 1) kept.push_back(b->rbegin()[call.Int("transB") ? 1 : 0]);
  for (Terms* shape : {&*a, &*b}) shape->resize(std::max<size_t>(shape->size(), 2) - 2);
  CheckBroadcast(call, *a, *b);
  const Terms product = Joined({Broadcast(*a, *b), kept});
  if (const ValueId addend = call.Input(call.NameOf("addend")); addend != kNoValue) {
    CheckBroadcastOnto(call, product, call.types().Shape(call.facts().type(addend)).value_or(Terms()), addend);
  }
  call.Give(product);
}

void ReduceUnknownAxes(NodeContext& call, Terms shape, const std::optional<Terms>& axes, bool keep) {
  for (Term& size : shape) size = size == 1 ? size : Term();
  if (keep) return call.Give(shape);
  const bool are_distinct = axes && (axes->size() == 1 || !call.Has("axes_may_repeat"));
  if (are_distinct && axes->size() <= shape.size()) call.Give(Terms(shape.size() - axes->size()));
}

void Reduce(NodeContext& call) {
  const bool keep = call.Int("keepdims", 1) != 0;
  const std::optional<Terms> shape = call.Shape();
  const std::optional<Terms> axes = call.Has("axes") ? call.List("axes") : Terms();
  const bool all = axes && axes->empty();
  if (all && call.Int("noop_with_empty_axes") == 1) return call.Give(shape);
  if (!shape) return all && !keep ? call.Give(Terms()) : void();
  const bool may_repeat = call.Has("axes_may_repeat");
  if (shape->empty() && may_repeat) return call.Give(shape);
  std::optional<AxisSet> reduced = all ? ~AxisSet() : AxisSet();
  if (!axes || shape->size() > kHighestRank) reduced.reset();
  for (const Term stated : axes.value_or(Terms())) {
    const std::optional<size_t> axis = CheckedAxis(call, stated, shape->size());
    if (!reduced) continue;
    axis && (may_repeat || !(*reduced)[*axis]) ? void(reduced->set(*axis)) : reduced.reset();
  }
  if (!reduced) return ReduceUnknownAxes(call, *shape, axes, keep);

  Terms result;
  for (size_t axis = 0; axis < shape->size(); ++axis) {
    if (!(*reduced)[axis] || keep) result.push_back((*reduced)[axis] ? 1 : (*shape)[axis]);
  }
  call.Give(result);
  if (!call.step().fold || shape->size() != 1) return;
  call.Compute([&](Tensors operands, const Integers&, size_t) {
    return operands[0].elements.empty() ? Term() : call.step().fold(operands[0].elements);
  });
}

// Every axis from `axis` on becomes 1, but for the last `spared`.
void Collapse(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape) return;
  const size_t spared = call.Int("spared");
  const std::optional<size_t> first = ToAxis(call.Int("axis"), shape->size());
  if (!first) return;
  for (size_t axis = *first; axis + spared < shape->size(); ++axis) (*shape)[axis] = 1;
  call.Give(shape);
}

// The last axis holds the real and imaginary parts. A real signal's spectrum is symmetric, and may be given by half.
void Fourier(NodeContext& call) {
  std::optional<Terms> shape = call.Shape();
  if (!shape || shape->size() < 2) return;
  const bool half = call.Int("onesided") != 0;
  const bool to_real = half && call.Int("inverse") != 0;
  const std::optional<size_t> axis = ToAxis(call.Has("axis") ? call.Scalar("axis") : -2, shape->size());
  if (call.Has("axis") && CheckedAxis(call, call.Scalar("axis"), shape->size()) == shape->size() - 1) {
    call.Misfit(faults::kParameterValue, "its axis is the last, which holds the real and imaginary parts");
  }
  if (axis) {
    Term& size = (*shape)[*axis];
    size = call.Has("dft_length") ? call.Scalar("dft_length") : to_real ? 2 * (size - 1) : size;
    if (half && !to_real) size = size / 2 + 1;
  } else if (half || call.Has("dft_length")) {
    shape = Terms(shape->size());
  }
  shape->back() = to_real ? 1 : 2;
  call.Give(shape);
}

// An optimiser takes weights, their gradients and `states` more tensors for each, and returns all but the gradients.
void Update(NodeContext& call) {
  const size_t weights = call.result_count() / (1 + call.Int("states"));
  for (size_t i = 0; i < call.result_count(); ++i) call.GiveWhole(i, {call.OperandType(i < weights ? i : i + weights)});
}

void Pairwise(NodeContext& call) {
  for (size_t i = 0; i < call.result_count(); ++i) call.GiveWhole(i, {call.OperandType(i)});
}

constexpr NamedRule kMathRules[] = {{"same", Same},     {"broadcast", BroadcastAll}, {"matmul", MatMul},
                                    {"reduce", Reduce}, {"collapse", Collapse},      {"fourier", Fourier},
                                    {"update", Update}, {"pairwise", Pairwise}};

}  // namespace

std::span<const NamedRule> MathRules() { return kMathRules; }

}  // namespace oplens::inference
