#include "core/picture/picture.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/structure/labels.h"

namespace oplens {
namespace {

constexpr string_view kBlue = "#3b82f6", kTeal = "#14a3a3", kGreen = "#22a065", kAmber = "#d98e04", kRed = "#e5484d",
                      kViolet = "#8b5cf6", kPink = "#d6559f", kOrange = "#ea7431", kGrey = "#8b95a5";

// The first that an op is in gives its colour.
constexpr std::pair<string_view, string_view> kClassColors[] = {
    {"control_flow", kPink}, {"convolution", kBlue},   {"matmul", kBlue},        {"attention", kBlue},
    {"recurrent", kBlue},    {"activation", kOrange},  {"normalization", kTeal}, {"pooling", kTeal},
    {"reduction", kTeal},    {"quantization", kAmber}, {"elementwise", kViolet}};
constexpr string_view kVerdictColors[] = {kGreen, kAmber, kRed};
constexpr string_view kPartitionColors[] = {kBlue, kTeal, kViolet, kGreen, kPink};

constexpr size_t kTitleBytes = 40, kInnerPortBytes = 18, kAsideBytes = 30, kDetailBytes = 48, kTooltipBytes = 160;

std::string Legible(string_view bytes, size_t most) {
  std::string text;
  AppendPrintable(text, Abridge(bytes, most));
  return Abridge(text, most);
}

// "812", "3.4k", "1.2M".
std::string Roughly(uint64_t count) {
  if (count < 1000) return absl::StrCat(count);
  double scaled = static_cast<double>(count) / 1000;
  const char* unit = "kMGTPE";
  while (scaled >= 999.5) {
    scaled /= 1000;
    ++unit;
  }
  return absl::StrFormat("%.*f%c", scaled < 9.95 ? 1 : 0, scaled, *unit);
}

std::string Counted(uint64_t count, string_view noun) {
  return absl::StrCat(Roughly(count), " ", noun, count == 1 ? "" : "s");
}

std::string SizeText(const Size& size) {
  std::string text = Counted(size.nodes, "node");
  for (const auto& [amount, noun] :
       {std::pair(size.cost.parameters, "param"), std::pair(size.cost.macs.amount(), "MAC")}) {
    if (amount.value() > 0) absl::StrAppend(&text, " · ", Counted(*amount.value(), noun));
  }
  return text;
}

std::string TallyText(const Tally& tally) {
  std::vector<std::string> parts;
  if (tally.unsupported > 0) parts.push_back(absl::StrCat(Roughly(tally.unsupported), " refused"));
  if (tally.unknown > 0) parts.push_back(absl::StrCat(Roughly(tally.unknown), " unknown"));
  return absl::StrJoin(parts, ", ");
}

std::string TypeOf(const Model& model, ValueId value) {
  return value == kNoValue ? "" : TypeText(model, model[value].type);
}

Picture::Card MakeCard(const Hierarchy& tree, const View& view, const View::Box& box, const Sizes& sizes,
                       const Paint& paint) {
  const Model& model = tree.model();
  const MemberId member = box.member;
  const Tally tally = paint.tallies ? paint.tallies->Of(tree, member) : Tally();
  std::string title = LabelOf(tree, view, box);
  std::string aside = TypeOf(model, ValueOf(tree, member));
  std::string detail;
  const MemberKind kind = tree.kind(member);
  if (tree.is_group(member)) {
    aside = TallyText(tally);
    detail = absl::StrCat(kind == MemberKind::kGraph ? "graph · " : "", SizeText(sizes.Of(tree, member)));
  } else if (tree.is_node(member)) {
    detail = std::exchange(title, std::string(model[model.op(NodeOf(member)).name]));
    if (const size_t outputs = model.outputs(NodeOf(member)).size(); outputs > 1)
      aside = absl::StrCat(outputs, " outputs");
  }
  // A subgraph's ports stand in one row, and converters give them long names.
  if (!tree.is_group(member) && !tree.is_node(member) && tree.GraphOf(member) != kMainGraph) {
    title = Abridge(title, kInnerPortBytes);
  }
  if (paint.by_partition && tally.partition != kNoPartition) aside = absl::StrCat("partition ", tally.partition);

  const string_view name = NameOf(tree, member);
  std::string tooltip = tree.is_node(member) ? absl::StrCat(tree.Id(member), " ", title, " ", name)
                                             : std::string(kind == MemberKind::kRange || name.empty() ? title : name);
  tooltip = Legible(tooltip, kTooltipBytes);
  if (tally.nodes > 0) absl::StrAppend(&tooltip, " (", VerdictWord(tally.verdict()), ")");
  return {.id = tree.Id(member),
          .kind = kind,
          .title = Legible(title, kTitleBytes),
          .aside = Legible(aside, kAsideBytes),
          .detail = Legible(detail, kDetailBytes),
          .tooltip = std::move(tooltip),
          .color = paint.ColorOf(tree, member),
          .verdict = tally.nodes > 0 ? std::optional(tally.verdict()) : std::nullopt};
}

std::string LinkTooltip(const Model& model, const View::Link& link) {
  std::string text = link.kind == EdgeKind::kCall ? "runs" : "control edge";
  if (link.value != kNoValue) text = absl::StrCat(model[model[link.value].name], " ", TypeOf(model, link.value));
  return absl::StrCat(Legible(text, kTooltipBytes),
                      link.count > 1 ? absl::StrCat(" and ", link.count - 1, " more") : "");
}

}  // namespace

string_view Paint::ColorOf(const Hierarchy& tree, MemberId member) const {
  if (tallies) {
    const Tally tally = tallies->Of(tree, member);
    if (tally.nodes == 0) return kGrey;
    if (!by_partition || tally.verdict() != Verdict::kSupported) return kVerdictColors[Index(tally.verdict())];
    return tally.partition == kNoPartition ? kGrey : kPartitionColors[tally.partition % std::size(kPartitionColors)];
  }
  if (!tree.is_node(member)) return kGrey;
  for (const auto& [class_name, color] : kClassColors) {
    if (IsInClass(tree.model(), NodeOf(member), class_name)) return color;
  }
  return kGrey;
}

Picture::Picture(const Hierarchy& tree, View shown, const Sizes& sizes, const Paint& paint) : view(std::move(shown)) {
  for (const View::Box& box : view.boxes) cards.push_back(MakeCard(tree, view, box, sizes, paint));
  for (const View::Link& link : view.links) link_tooltips.push_back(LinkTooltip(tree.model(), link));
}

}  // namespace oplens
