#include "core/picture/picture.h"

#include "core/ir/ir_text.h"
#include "core/structure/labels.h"
#include "core/summary/summary.h"

namespace oplens {
namespace {

constexpr size_t kTitleBytes = 40, kInnerPortBytes = 18, kTypeBytes = 28, kDetailBytes = 48, kTooltipBytes = 160;

std::string Legible(string_view bytes, size_t most) {
  std::string text;
  AppendPrintable(text, Abridge(bytes, most));
  return Abridge(text, most);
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

std::string TypeOf(const Model& model, ValueId value) {
  return value == kNoValue ? "" : TypeText(model, model[value].type);
}

Picture::Card MakeCard(const Hierarchy& tree, const View& view, const View::Box& box, const Sizes& sizes,
                       const Paint& paint) {
  const Model& model = tree.model();
  const MemberId member = box.member;
  Paint::Look look = paint.Of(tree, member);
  std::string title = LabelOf(tree, view, box);
  std::string aside = TypeOf(model, ValueOf(tree, member));
  std::string detail;
  const MemberKind kind = tree.kind(member);
  if (const MemberId first = tree.FirstOf(member); first != member && !tree.is_node(first) && !tree.is_group(first)) {
    detail = tree.kind(first) == MemberKind::kInput ? "inputs" : "outputs";
    if (tree.group(member).repeats > 0) absl::StrAppend(&detail, " · ", TypeOf(model, ValueOf(tree, first)));
  } else if (tree.is_group(member)) {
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
  const uint32_t repeats = tree.is_group(member) ? tree.group(member).repeats : 0;

  const string_view name = NameOf(tree, member);
  std::string tooltip = tree.is_node(member) ? absl::StrCat(tree.Id(member), " ", title, " ", name)
                                             : std::string(kind == MemberKind::kRange || name.empty() ? title : name);
  tooltip = Legible(tooltip, kTooltipBytes);
  if (repeats > 0) absl::StrAppend(&tooltip, ", ", repeats, " alike");
  if (look.verdict || !look.note.empty()) {
    absl::StrAppend(&tooltip, " (", look.verdict ? VerdictWord(*look.verdict) : look.note, ")");
  }
  return {.id = tree.Id(member),
          .kind = kind,
          .title = Legible(title, kTitleBytes) + (repeats > 0 ? absl::StrCat(" ×", repeats) : ""),
          .aside = look.note.empty() ? Legible(aside, kTypeBytes) : look.note,
          .detail = Legible(detail, kDetailBytes),
          .tooltip = std::move(tooltip),
          .look = std::move(look),
          .repeats = repeats};
}

std::string LinkTooltip(const Model& model, const View::Link& link) {
  std::string text = link.kind == EdgeKind::kCall ? "runs" : "control edge";
  if (link.value != kNoValue) text = absl::StrCat(model[model[link.value].name], " ", TypeOf(model, link.value));
  return absl::StrCat(Legible(text, kTooltipBytes),
                      link.count > 1 ? absl::StrCat(" and ", link.count - 1, " more") : "");
}

}  // namespace

std::string SummaryLine(const SymbolTable& symbols, NodeId node) {
  std::string text = QualifiedOpName(symbols.model(), symbols[symbols.Of(node)]) + "(";
  string_view separator;
  ForEachArg(symbols, symbols.Of(node), [&](string_view label, string_view value) {
    absl::StrAppend(&text, std::exchange(separator, ", "), label, ": ", value);
  });
  return text += ')';
}

Picture::Picture(const Hierarchy& tree, View shown, const Sizes& sizes, const Paint& paint) : view(std::move(shown)) {
  for (const View::Box& box : view.boxes) cards.push_back(MakeCard(tree, view, box, sizes, paint));
  for (const View::Link& link : view.links) link_tooltips.push_back(LinkTooltip(tree.model(), link));
}

}  // namespace oplens
