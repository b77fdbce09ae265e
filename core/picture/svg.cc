#include "core/picture/svg.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <cmath>

#include "core/picture/layout.h"

namespace oplens {
namespace {

using Card = Picture::Card;

constexpr string_view kPaper = "#ffffff", kInk = "#1c2330", kFaintInk = "#5d6879", kLine = "#c5ccd6", kWire = "#8b95a5";
constexpr string_view kKindNames[] = {"node", "input", "output", "model", "graph", "scope", "range"};

constexpr double kMargin = 16, kPadding = 12, kIconRoom = 22, kGap = 16;
constexpr double kCardHeight = 44, kPortHeight = 28, kHeadingHeight = 14;

struct Font {
  string_view class_name;
  string_view color;
  double size;
  bool bold;
};
constexpr Font kTitleFont = {"title", kInk, 13, true}, kFaintFont = {"faint", kFaintInk, 11, false};

// An estimate for Helvetica and its kin, on the generous side.
double Width(string_view text, const Font& font) {
  double ems = 0;
  for (const char byte : text) {
    if (!absl::ascii_isascii(byte)) {
      ems += 0.34;  // For each of a character's two to four bytes.
    } else if (absl::StrContains("mwMW@%", byte)) {
      ems += 0.88;
    } else if (absl::StrContains(" ,./:;[]()Ifijlrt", byte)) {
      ems += 0.3;
    } else {
      ems += absl::ascii_isupper(byte) ? 0.69 : 0.57;
    }
  }
  return ems * font.size * (font.bold ? 1.06 : 1);
}

bool IsPort(const Card& card) { return card.kind == MemberKind::kInput || card.kind == MemberKind::kOutput; }
bool IsGroup(const Card& card) { return card.kind > MemberKind::kOutput; }
double LeftRoom(const Card& card) { return kPadding + (IsPort(card) ? 0 : card.verdict ? kIconRoom : 4); }
double RightRoom(const Card& card) { return kPadding + (IsGroup(card) ? kIconRoom : 0); }

Point SizeOf(const Card& card, const View::Box& box) {
  const double title = Width(card.title, kTitleFont);
  if (box.is_open) return {std::ceil(title + kPadding + RightRoom(card)), kHeadingHeight};
  const double top = title + (card.aside.empty() ? 0 : kGap + Width(card.aside, kFaintFont));
  return {std::ceil(LeftRoom(card) + std::max(top, Width(card.detail, kFaintFont)) + RightRoom(card)),
          IsPort(card) ? kPortHeight : kCardHeight};
}

// The two noncharacters are valid UTF-8, but not XML.
std::string XmlEscaped(string_view text) {
  return absl::StrReplaceAll(
      text,
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}});
}

std::string Text(string_view text, const Font& font, Point at, string_view anchor = "start") {
  if (text.empty()) return "";
  return absl::StrFormat(R"(<text class="%s" x="%g" y="%g" fill="%s" font-size="%g"%s text-anchor="%s">%s</text>)",
                         font.class_name, at.x, at.y, font.color, font.size, font.bold ? R"( font-weight="600")" : "",
                         anchor, XmlEscaped(text));
}

std::string Rect(string_view class_name, Point size, double radius, string_view attributes) {
  return absl::StrFormat(R"(<rect class="%s" width="%g" height="%g" rx="%g" %s/>)", class_name, size.x, size.y, radius,
                         attributes);
}

// A tick, a question mark or a cross, so that the verdict does not rest on colour.
std::string Badge(const Card& card, Point at) {
  constexpr string_view kStrokes[] = {"M-3.5 0l2.5 2.6l4.5-5.2", "M-2.3-2a2.3 2.3 0 1 1 3.3 2q-1 .5-1 1.3M0 4v.1",
                                      "M-3-3l6 6M3-3l-6 6"};
  return absl::StrFormat(R"svg(<g transform="translate(%g %g)"><circle r="8" fill="%s"/>)svg"
                         R"(<path d="%s" fill="none" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/></g>)",
                         at.x, at.y, card.color, kStrokes[Index(*card.verdict)]);
}

std::string Toggle(bool is_open, Point at) {
  return absl::StrFormat(R"svg(<g class="toggle" transform="translate(%g %g)">)svg"
                         R"(<circle r="9" fill="%s" fill-opacity=".16"/>)"
                         R"(<path d="M-4 0h8%s" stroke="%s" stroke-width="1.6" stroke-linecap="round"/></g>)",
                         at.x, at.y, kWire, is_open ? "" : "M0-4v8", kFaintInk);
}

std::string Frame(const Card& card, Point size) {
  return absl::StrCat(
      Rect("frame", size, 12, absl::StrFormat(R"(fill="%s" fill-opacity=".05" stroke="%s")", kWire, kLine)),
      Text(card.title, {"title", kFaintInk, 12, true}, {kPadding, 20}), Toggle(true, {size.x - 17, 16}));
}

std::string Body(const Card& card, const View::Box& box, Point size) {
  const double radius = IsPort(card) ? size.y / 2 : 8;
  const std::string paper = absl::StrFormat(R"(fill="%s" stroke="%s")", kPaper, kLine);
  std::string svg;
  if (IsGroup(card)) svg = Rect("paper", size, radius, paper + R"svg( transform="translate(3 3)")svg");
  absl::StrAppend(&svg, Rect("paper", size, radius, paper));
  const bool stands_out = card.verdict.value_or(Verdict::kSupported) != Verdict::kSupported;
  absl::StrAppend(
      &svg, Rect("tint", size, radius,
                 absl::StrFormat(R"(fill="%s" fill-opacity="%g" stroke="%s" stroke-opacity="%g" stroke-width="%g"%s)",
                                 card.color, stands_out ? 0.14 : 0.07, card.color, stands_out ? 1 : 0.45,
                                 stands_out ? 1.8 : 1,
                                 card.verdict == Verdict::kUnknown ? R"( stroke-dasharray="5 3")" : "")));
  if (card.verdict) {
    absl::StrAppend(&svg, Badge(card, {kPadding + 6, size.y / 2}));
  } else if (!IsPort(card)) {
    absl::StrAppendFormat(&svg, R"(<rect x="6" y="9" width="3" height="%g" rx="1.5" fill="%s"/>)", size.y - 18,
                          card.color);
  }
  const double baseline = card.detail.empty() ? size.y / 2 + 4.5 : 19;
  absl::StrAppend(&svg, Text(card.title, kTitleFont, {LeftRoom(card), baseline}),
                  Text(card.aside, kFaintFont, {size.x - RightRoom(card), baseline}, "end"),
                  Text(card.detail, kFaintFont, {LeftRoom(card), 35}));
  if (IsGroup(card) && !box.is_outside) absl::StrAppend(&svg, Toggle(false, {size.x - 18, size.y / 2}));
  return svg;
}

std::string DrawBox(const Picture& picture, uint32_t index, const Rectangle& place) {
  const Card& card = picture.cards[index];
  const View::Box& box = picture.view.boxes[index];
  std::string classes = absl::StrCat("box ", kKindNames[Index(card.kind)], IsGroup(card) ? " group" : "",
                                     box.is_open ? " open" : "", box.is_outside ? " outside" : "");
  if (card.verdict) absl::StrAppend(&classes, " ", VerdictWord(*card.verdict));
  std::string drawing = box.is_open ? Frame(card, place.size) : Body(card, box, place.size);
  if (box.member == picture.view.center) {
    drawing += Rect("center", place.size, 8, absl::StrFormat(R"(fill="none" stroke="%s" stroke-width="2")", kInk));
  }
  return absl::StrFormat(R"svg(<g class="%s" data-id="%s" transform="translate(%g %g)"%s><title>%s</title>%s</g>%c)svg",
                         classes, card.id, place.corner.x, place.corner.y, box.is_outside ? R"( opacity=".6")" : "",
                         XmlEscaped(card.tooltip), drawing, '\n');
}

std::string DrawLink(const Picture& picture, uint32_t index, const Route& route) {
  if (route.curve.empty()) return "";
  constexpr string_view kDashes[] = {"", R"( stroke-dasharray="1.5 3")", R"( stroke-dasharray="6 4")"};
  const View::Link& link = picture.view.links[index];
  std::string path;
  for (size_t i = 0; i < route.curve.size(); ++i) {
    absl::StrAppendFormat(&path, "%s%.1f %.1f", i == 0 ? "M" : i == 1 ? "C" : " ", route.curve[i].x, route.curve[i].y);
  }
  const Point base = route.curve.back();
  const Point half = {(route.tip.y - base.y) / 2, (base.x - route.tip.x) / 2};
  return absl::StrFormat(R"(<g class="link" data-source="%s" data-target="%s" color="%s"><title>%s</title>)"
                         R"(<path d="%s" fill="none" stroke="currentColor" stroke-width="%g"%s/>)"
                         R"(<path d="M%.1f %.1fL%.1f %.1f %.1f %.1fz" fill="currentColor"/></g>%c)",
                         picture.cards[link.source].id, picture.cards[link.target].id, kWire,
                         XmlEscaped(picture.link_tooltips[index]), path, link.count > 1 ? 2 : 1.2,
                         kDashes[Index(link.kind)], base.x + half.x, base.y + half.y, route.tip.x, route.tip.y,
                         base.x - half.x, base.y - half.y, '\n');
}

}  // namespace

absl::StatusOr<Chunks> WriteSvg(const Picture& picture, const Interrupt& interrupt) {
  const View& view = picture.view;
  std::vector<Point> sizes(view.boxes.size());
  std::ranges::transform(picture.cards, view.boxes, sizes.begin(), SizeOf);
  OPLENS_TRY(layout, LayOut(view, sizes, interrupt));

  const Point size = {std::ceil(layout.size.x) + 2 * kMargin, std::ceil(layout.size.y) + 2 * kMargin};
  Chunks chunks = {absl::StrFormat(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="%g" height="%g" font-family="Helvetica, Arial, sans-serif">)"
      R"svg(%s<g transform="translate(%g %g)">%c)svg",
      size.x, size.y, Rect("backdrop", size, 0, absl::StrCat("fill=\"", kPaper, "\"")), kMargin, kMargin, '\n')};
  const auto draw_boxes = [&](bool open) {
    for (uint32_t box = 0; box < view.boxes.size(); ++box) {
      if (view.boxes[box].is_open == open) chunks.push_back(DrawBox(picture, box, layout.boxes[box]));
    }
  };
  draw_boxes(true);
  for (uint32_t link = 0; link < view.links.size(); ++link)
    chunks.push_back(DrawLink(picture, link, layout.links[link]));
  draw_boxes(false);
  chunks.emplace_back("</g></svg>\n");
  return chunks;
}

}  // namespace oplens
