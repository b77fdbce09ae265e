// Facts of scales and zero points. Those of an operand that has none do not apply, so their tests are skipped.
#include <cmath>

#include "core/ir/operands.h"
#include "core/support/facts/fact.h"

namespace oplens {
namespace {

const Quantization* QuantizationOf(const Subject& s) {
  const QuantizationId id = s.model[s.value].quantization;
  return id == kNoQuantization ? nullptr : &s.model[id];
}

constexpr string_view kSchemes[] = {"none", "per_tensor", "per_axis", "blockwise", "other"};

void Scheme(const Subject& s, Reading& out) {
  const auto& [none, per_tensor, per_axis, blockwise, other] = kSchemes;
  if (const Quantization* affine = s.Affine(s.value))
    return out.Text(affine->scales.count == 1 ? per_tensor : per_axis);
  const Quantization* any = QuantizationOf(s);
  if (!any || any->kind == QuantizationKind::kAffine) return out.Text(none);
  out.Text(any->kind == QuantizationKind::kBlockwise ? blockwise : other);
}

void Scales(const Subject& s, Reading& out) {
  const Quantization* affine = s.Affine(s.value);
  if (!affine) return;
  out.is_list = affine->scales.count > 1;
  for (const float scale : s.model[affine->scales]) out.Float(scale);
}

void ZeroPoints(const Subject& s, Reading& out) {
  const Quantization* affine = s.Affine(s.value);
  if (!affine) return;
  out.is_list = affine->zero_points.count > 1;
  for (const int64_t zero_point : s.model[affine->zero_points]) out.Number(zero_point);
}

void ScaleRatio(const Subject& s, Reading& out) {
  const std::optional<float> scale = s.Scale(s.value);
  const std::optional<float> other = s.Scale(s.other);
  if (scale && other) out.Float(*scale / *other);
}

// scale(of) * scale(with) / scale(first output), for each of the scales of `with`.
void ProductScaleRatio(const Subject& s, Reading& out) {
  const std::optional<float> scale = s.Scale(s.value);
  const std::optional<float> result = s.Scale(s.Output(0));
  const Quantization* other = s.Affine(s.other);
  if (!scale || !result || !other) return;
  out.is_list = other->scales.count > 1;
  for (const float factor : s.model[other->scales]) out.Float(*scale * factor / *result);
}

// The scale ratio times the attribute `name`.
void SlopeScaleRatio(const Subject& s, Reading& out) {
  ScaleRatio(s, out);
  if (out.items.empty()) return;
  const std::optional<double> slope = s.NumberAttribute(s.name);
  out.items[0] = slope ? Datum{Datum::Kind::kFloat, static_cast<float>(out.items[0].number * *slope)} : Datum{};
}

// Unlike those above, these take the scale and the zero point of an operand that has none as 0.

float FirstScale(const Subject& s, ValueId of) { return s.Scale(of).value_or(0); }

void FirstZeroPoint(const Subject& s, Reading& out) {
  const Quantization* affine = s.Affine(s.value);
  out.Number(affine && affine->zero_points.count > 0 ? s.model[affine->zero_points][0] : 0);
}

void QuantizedAxisSize(const Subject& s, Reading& out) {
  if (const Quantization* affine = s.Affine(s.value)) out.NumberOrUnknown(s.Size(s.value, affine->axis));
}

void ScaleTimes(const Subject& s, Reading& out) {
  const std::optional<double> factor = s.NumberAttribute(s.name);
  factor ? out.Number(*factor * FirstScale(s, s.value)) : out.Unknown();
}

// How far the scale of the operand "bias" is from the product of the scales of `of` and `with`.
void BiasScaleError(const Subject& s, Reading& out) {
  for (const auto& [schema, values] : GroupOperands(s.model, s.node, Side::kInputs)) {
    if (!schema || schema->name != "bias" || values.empty() || values[0] == kNoValue) continue;
    return out.Number(std::abs(double{FirstScale(s, s.value)} * FirstScale(s, s.other) - FirstScale(s, values[0])));
  }
}

// The same, in steps of the first output.
void RelativeBiasScaleError(const Subject& s, Reading& out) {
  BiasScaleError(s, out);
  const float step = FirstScale(s, s.Output(0));
  for (Datum& error : out.items) error.number = step > 0 ? error.number / step : INFINITY;
}

using enum Takes;
using enum Gives;
constexpr Reads kStorage = Reads::kStorage;
constexpr Reads kScales = Reads::kScales;

constexpr Fact kFacts[] = {
    {"quantization", kOperand, kText, kStorage, Scheme, Names::kNothing, kSchemes},
    {"scale_count", kOperand, kNumber, kStorage,
     [](const Subject& s, Reading& out) { out.Number(s.Affine(s.value) ? s.Affine(s.value)->scales.count : 0); }},
    {"zero_point_count", kOperand, kNumber, kStorage,
     [](const Subject& s, Reading& out) { out.Number(s.Affine(s.value) ? s.Affine(s.value)->zero_points.count : 0); }},
    {"quantized_axis", kOperand, kNumber, kStorage,
     [](const Subject& s, Reading& out) {
       if (const Quantization* affine = s.Affine(s.value)) out.Number(affine->axis);
     }},
    {"quantized_axis_from_end", kOperand, kNumber, kStorage,
     [](const Subject& s, Reading& out) {
       if (const Quantization* affine = s.Affine(s.value))
         out.Number(int64_t{s.TypeOf(s.value).dims.count} - affine->axis);
     }},
    {"block_size", kOperand, kNumber, kStorage,
     [](const Subject& s, Reading& out) {
       const Quantization* any = QuantizationOf(s);
       if (any && any->kind == QuantizationKind::kBlockwise) out.Number(any->block_size);
     }},
    {"scales", kOperand, kNumber, kScales, Scales},
    {"zero_points", kOperand, kNumber, kScales, ZeroPoints},
    {"scale_ratio", kTwoOperands, kNumber, kScales, ScaleRatio},
    {"product_scale_ratio", kTwoOperands, kNumber, kScales, ProductScaleRatio},
    {"slope_scale_ratio", kTwoOperands, kNumber, kScales, SlopeScaleRatio, Names::kAttribute},
    {"first_scale", kOperand, kNumber, kScales,
     [](const Subject& s, Reading& out) { out.Float(FirstScale(s, s.value)); }},
    {"first_zero_point", kOperand, kNumber, kScales, FirstZeroPoint},
    {"quantized_axis_size", kOperand, kNumber, kStorage, QuantizedAxisSize},
    {"scale_times", kOperand, kNumber, kScales, ScaleTimes, Names::kAttribute},
    {"scale_difference", kTwoOperands, kNumber, kScales,
     [](const Subject& s, Reading& out) { out.Float(std::abs(FirstScale(s, s.value) - FirstScale(s, s.other))); }},
    {"bias_scale_error", kTwoOperands, kNumber, kScales, BiasScaleError},
    {"relative_bias_scale_error", kTwoOperands, kNumber, kScales, RelativeBiasScaleError},
};

}  // namespace

std::span<const Fact> QuantizationFacts() { return kFacts; }

}  // namespace oplens
