// Ops that make a tensor from attributes, sizes or a shape.

#include <cmath>

#include "core/inference/rules/axes.h"

namespace oplens::inference {
namespace {

// The reader has already typed most of these. What is left takes its value from the attribute of a calling node.
void ConstantValue(NodeContext& call) {
  const Model& model = call.model();
  for (const Attribute& stated : model[model[call.node()].attributes]) {
    if (stated.kind != AttributeKind::kReference) continue;
    const std::string name(model[stated.name]);
    const Attribute* value = call.FindAttribute(name);
    if (!value || value->kind == AttributeKind::kReference) continue;
    if (value->kind == AttributeKind::kTensor && !value->is_list) {
      return call.GiveWhole(0, {model[ConstantId(value->word)].type, call.facts().Elements(ConstantId(value->word))});
    }
    const Terms shape = value->is_list ? Terms{Term(std::ssize(model.items(*value)))} : Terms();
    call.GiveWhole(0, {call.types().Tensor(ElementOfItems(value->kind), shape), call.List(name).value_or(Terms())});
  }
}

void ShapeOf(NodeContext& call) {
  const std::optional<Terms> shape = call.Shape();
  if (!shape) return call.Give(Terms(1));
  const int64_t rank = std::ssize(*shape);
  const auto clamp = [&](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
  const int64_t start = clamp(call.Int("start"));
  const int64_t end = std::max(start, clamp(call.Int("end", rank)));
  call.Give(Terms{Term(end - start)});
  call.GiveElements(Terms(shape->begin() + start, shape->begin() + end));
}

void ShapeOfEach(NodeContext& call) {
  for (size_t i = 0; i < call.result_count(); ++i) {
    const std::optional<Terms> shape = call.Shape(i);
    call.Give(i, {shape ? Term(std::ssize(*shape)) : Term()});
    if (shape) call.GiveElements(*shape, i);
  }
}

// Of its elements, or with `counts_axes` its rank.
void SizeOf(NodeContext& call) {
  call.Give(Terms());
  const std::optional<Terms> shape = call.Shape();
  if (shape) call.GiveElements({call.Has("counts_axes") ? Term(std::ssize(*shape)) : Product(*shape)});
}

void BroadcastShapes(NodeContext& call) {
  const std::optional<Terms> a = call.List("s0"), b = call.List("s1");
  if (!a || !b) return;
  const Terms shape = Broadcast(*a, *b);
  call.Give(Terms{Term(std::ssize(shape))});
  call.GiveElements(shape);
}

void Fill(NodeContext& call) {
  std::optional<Terms> shape = call.List("shape");
  if (!shape) return;
  if (std::ranges::any_of(*shape, [](Term size) { return size.is_integer() && size.integer() < 0; })) {
    call.Misfit(faults::kParameterValue, "the shape ", call.ListText(*shape), " has a negative size");
  }
  for (Term& size : *shape) size = AsSize(size);
  call.Give(shape);
  const Attribute* value = call.FindAttribute("value");
  if (!value || value->kind != AttributeKind::kTensor || value->is_list) return;
  call.Compute([&](Tensors, const Integers&, size_t) {
    const Terms elements = call.facts().Elements(ConstantId(value->word));
    return elements.size() == 1 ? elements.front() : Term();
  });
}

Term CountSteps(Term span, Term step) {
  if (!step.is_number() || step.real() == 0) return {};
  if (step.real() < 0) return CountSteps(0 - span, 0 - step);
  if (IsAtMost(span, 0)) return 0;
  if (!IsAtMost(0, span)) return {};
  if (!span.is_real() && !step.is_real()) return DivideUp(span, step);
  // Implementations round differently, which matters just above a whole number.
  constexpr double kRoundingError = 1e-6;
  const double count = span.real() / step.real();
  const bool is_clear = count == std::floor(count) || count - std::floor(count) > count * kRoundingError;
  return is_clear ? ToInteger(Term::Real(std::ceil(count))) : Term();
}

void Range(NodeContext& call) {
  const Term start = call.Scalar("start");
  const Term step = call.Has("delta") ? call.Scalar("delta") : 1;
  if (step.is_number() && step.real() == 0) call.Misfit(faults::kParameterValue, "its step is 0");
  call.Give(Terms{CountSteps(call.Scalar("limit") - start, step)});
  if (start.is_real()) return;
  call.Compute([&](Tensors, const Integers& index, size_t) { return start + step * index[0]; });
}

// For a kernel that never sizes its result.
void AsStored(NodeContext& call) {
  const ValueId result = call.model().outputs(call.node()).front();
  call.Give(call.types().Shape(call.facts().type(result)));
}

constexpr NamedRule kSourceRules[] = {
    {"constant", ConstantValue},           {"shape", ShapeOf}, {"shapes", ShapeOfEach}, {"size", SizeOf},
    {"broadcast_shapes", BroadcastShapes}, {"fill", Fill},     {"range", Range},        {"as_stored", AsStored}};

}  // namespace

std::span<const NamedRule> SourceRules() { return kSourceRules; }

}  // namespace oplens::inference
