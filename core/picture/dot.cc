#include "core/picture/dot.h"

#include <absl/strings/str_replace.h>

namespace oplens {
namespace {

constexpr string_view kDefaults = R"(  graph [fontname="Helvetica" fontsize=11 labeljust=l style=rounded];
  node [fontname="Helvetica" fontsize=11 shape=box style="rounded,filled"];
  edge [color="#8b95a5" arrowsize=0.7];
)";

// Graphviz reads backslash escapes and HTML entities in labels.
std::string Escaped(string_view text) {
  return absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}});
}

std::string CardAttributes(const Picture::Card& card, const View::Box& box) {
  constexpr string_view kMarks[] = {"✓ ", "? ", "✗ "};
  std::string label = absl::StrCat(card.look.verdict ? kMarks[Index(*card.look.verdict)] : "", Escaped(card.title));
  for (const std::string& line : {card.detail, card.aside}) {
    if (!line.empty() && !box.is_open) absl::StrAppend(&label, "\\n", Escaped(line));
  }
  std::string text = absl::StrCat("label=\"", label, "\" color=\"", card.look.color, "\"");
  if (box.is_open) return text;
  absl::StrAppend(&text, " id=\"", card.id, "\" fillcolor=\"", card.look.color, "22\"");
  if (card.kind == MemberKind::kInput || card.kind == MemberKind::kOutput) absl::StrAppend(&text, " shape=ellipse");
  if (card.kind > MemberKind::kOutput) absl::StrAppend(&text, " shape=folder");
  if (box.is_outside) absl::StrAppend(&text, " style=dotted");
  if (card.look.verdict == Verdict::kUnsupported) absl::StrAppend(&text, " penwidth=2");
  return text;
}

// An edge cannot end at a cluster, so it aims for the first node inside and stops at the frame.
std::string EdgeStatement(const View& view, const View::Link& link) {
  constexpr string_view kStyles[] = {"solid", "dotted", "dashed"};
  uint32_t target = link.target;
  while (view.boxes[target].is_open) ++target;
  bool starts_inside = false;
  for (uint32_t box = link.source; box != View::kTop; box = view.boxes[box].parent) starts_inside |= box == link.target;
  const std::string head = target != link.target && !starts_inside ? absl::StrCat(" lhead=cluster_", link.target) : "";
  return absl::StrCat("  b", link.source, " -> b", target, " [style=", kStyles[Index(link.kind)], head, "];\n");
}

}  // namespace

Chunks WriteDot(const Picture& picture) {
  const View& view = picture.view;
  const auto attributes = [&](uint32_t box) { return CardAttributes(picture.cards[box], view.boxes[box]); };
  Chunks chunks = {absl::StrCat("digraph model {\n  compound=true;\n", kDefaults)};
  std::vector<uint32_t> frames;
  const auto indent = [&] { return std::string(2 * frames.size() + 2, ' '); };
  const auto close_frames_inside = [&](uint32_t frame) {
    while (!frames.empty() && frames.back() != frame) {
      frames.pop_back();
      chunks.push_back(indent() + "}\n");
    }
  };
  for (uint32_t box = 0; box < view.boxes.size(); ++box) {
    close_frames_inside(view.boxes[box].parent);
    if (view.boxes[box].is_open) {
      chunks.push_back(absl::StrCat(indent(), "subgraph cluster_", box, " { graph [", attributes(box), "];\n"));
      frames.push_back(box);
    } else {
      chunks.push_back(absl::StrCat(indent(), "b", box, " [", attributes(box), "];\n"));
    }
  }
  close_frames_inside(View::kTop);
  for (const View::Link& link : view.links) chunks.push_back(EdgeStatement(view, link));
  chunks.emplace_back("}\n");
  return chunks;
}

}  // namespace oplens
