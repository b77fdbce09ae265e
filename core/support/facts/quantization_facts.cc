// Facts of scales and zero points. Those of an operand that has none do not apply, so their tests are skipped.
#include "core/support/facts/node_view.h"

namespace oplens {
namespace {

using Layout = QuantizationLayout;
using Scheme = Layout::Scheme;

// As in Scheme.
constexpr string_view kSchemes[] = {"none", "per_tensor", "per_axis", "blockwise", "other"};
constexpr string_view kSchemePhrases[] = {"{of} is not quantized",
                                          "{of} has one scale",
                                          "{of} has a scale for each channel",
                                          "{of} is quantized in blocks",
                                          "{of} has a custom quantization",
                                          ""};

// Makes a fact of a function that need not think of scales that are computed while the model runs.
template <void (*Measure)(const Query&, const Layout&, Reading&)>
void IfKnown(const Query& q, Reading& out) {
  const Layout layout = q.node.QuantizationOf(q.of);
  const bool is_known = layout.scheme != Scheme::kUnknown && q.node.QuantizationOf(q.with).scheme != Scheme::kUnknown;
  is_known ? Measure(q, layout, out) : out.Unknown();
}

void SchemeName(const Query&, const Layout& layout, Reading& out) { out.Text(kSchemes[Index(layout.scheme)]); }
void ScaleCount(const Query&, const Layout& layout, Reading& out) { out.Number(layout.scale_count); }
void ZeroPointCount(const Query&, const Layout& layout, Reading& out) { out.Number(layout.zero_point_count); }

void QuantizedAxis(const Query&, const Layout& layout, Reading& out) {
  if (layout.has_scales()) out.Number(layout.axis);
}

void BlockSize(const Query&, const Layout& layout, Reading& out) {
  if (layout.scheme == Scheme::kBlockwise) out.Number(layout.block_size);
}

void Scales(const Query& q, const Layout& layout, Reading& out) {
  out.is_list = layout.scale_count > 1;
  out.items.reserve(layout.scale_count);
  for (const float scale : q.node.Scales(q.of)) out.Float(scale);
}

void ZeroPoints(const Query& q, const Layout& layout, Reading& out) {
  out.is_list = layout.zero_point_count > 1;
  out.items.reserve(layout.zero_point_count);
  for (const int64_t zero_point : q.node.ZeroPoints(q.of)) out.Number(zero_point);
}

void ScaleRatio(const Query& q, const Layout&, Reading& out) {
  const std::span<const float> own = q.node.Scales(q.of), other = q.node.Scales(q.with);
  if (!own.empty() && !other.empty()) out.Float(own[0] / other[0]);
}

void ProductScaleRatio(const Query& q, const Layout&, Reading& out) {
  const ValueId output = q.node.outputs().empty() ? kNoValue : q.node.outputs()[0];
  if (q.node.QuantizationOf(output).scheme == Scheme::kUnknown) return out.Unknown();
  const std::span<const float> own = q.node.Scales(q.of), other = q.node.Scales(q.with), result = q.node.Scales(output);
  if (own.empty() || result.empty()) return;
  out.is_list = other.size() > 1;
  out.items.reserve(other.size());
  for (const float factor : other) out.Float(own[0] * factor / result[0]);
}

std::string ExplainScheme(const Query& q) {
  return std::string(kSchemePhrases[Index(q.node.QuantizationOf(q.of).scheme)]);
}

constexpr FactDetails kScaled{.needs_record = "quantization"};
constexpr FactDetails kSchemeDetails{
    .needs_record = kScaled.needs_record, .choices = kSchemes, .explain = ExplainScheme};

using enum Takes;
using enum Gives;
constexpr Fact kQuantizationTable[] = {
    {"quantization", kOperand, kText, IfKnown<SchemeName>, "the quantization of {of}", kNoName, kSchemeDetails},
    {"scales", kOperand, kNumbers, IfKnown<Scales>, "the scale{s} of {of}", kNoName, kScaled},
    {"zero_points", kOperand, kNumbers, IfKnown<ZeroPoints>, "the zero point{s} of {of}", kNoName, kScaled},
    {"scale_count", kOperand, kNumber, IfKnown<ScaleCount>, "the number of scales of {of}|{of} has {value} scale{s}",
     kNoName, kScaled},
    {"zero_point_count", kOperand, kNumber, IfKnown<ZeroPointCount>,
     "the number of zero points of {of}|{of} has {value} zero point{s}", kNoName, kScaled},
    {"quantized_axis", kOperand, kNumber, IfKnown<QuantizedAxis>, "the quantized axis of {of}", kNoName, kScaled},
    {"block_size", kOperand, kNumber, IfKnown<BlockSize>, "the block size of {of}", kNoName, kScaled},
    {"scale_ratio", kTwoOperands, kNumber, IfKnown<ScaleRatio>, "the scale of {of} over that of {with}", kNoName,
     kScaled},
    {"product_scale_ratio", kTwoOperands, kNumbers, IfKnown<ProductScaleRatio>,
     "the scale of {of} times that of {with} over the output's", kNoName, kScaled},
};

}  // namespace

constexpr std::span<const Fact> kQuantizationFacts = kQuantizationTable;

}  // namespace oplens
