#include "core/picture/svg.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <array>
#include <cmath>

#include "core/layout/layout.h"

namespace oplens {
namespace {

using Card = Picture::Card;

constexpr string_view kPaper = "#ffffff", kInk = "#1c2330", kFaintInk = "#5d6879", kLine = "#c5ccd6", kWire = "#8b95a5";
constexpr string_view kKindNames[] = {"node", "input", "output", "model", "graph", "scope", "range"};

constexpr double kMargin = 16, kPadding = 12, kIconRoom = 22, kGap = 16;
constexpr double kCardHeight = 44, kPortHeight = 28, kHeadingHeight = 26;

struct Font {
  string_view class_name;
  string_view color;
  double size;
  bool bold;
};
constexpr Font kTitleFont = {"title", kInk, 13, true}, kHeadingFont = {"title", kFaintInk, 12, true},
               kFaintFont = {"faint", kFaintInk, 11, false}, kNoteFont = {"note", kInk, 11, true};

// Close to the widths of Helvetica and Arial. Text in any other font is stretched or squeezed to fit them.
double Ems(char byte) {
  constexpr std::pair<string_view, double> kWidths[] = {{"cksvxyzJ", 0.5}, {"ijl'|", 0.23}, {" !,./:;[]\\Ift", 0.28},
                                                        {"()-r{}", 0.33},  {"mMW@%", 0.87}, {"wCDGHNOQRU", 0.74}};
  if ((byte & 0xC0) == 0x80) return 0;    // Inside a character.
  if ((byte & 0xE0) == 0xE0) return 0.9;  // Most characters of three or four bytes are square.
  for (const auto& [characters, ems] : kWidths) {
    if (absl::StrContains(characters, byte)) return ems;
  }
  return absl::ascii_isupper(byte) ? 0.65 : 0.56;
}

double Width(string_view text, const Font& font) {
  static const auto kEms = [] {
    std::array<double, 256> ems{};
    for (size_t byte = 0; byte < ems.size(); ++byte) ems[byte] = Ems(static_cast<char>(byte));
    return ems;
  }();
  double ems = 0;
  for (const char byte : text) ems += kEms[static_cast<uint8_t>(byte)];
  return std::ceil(ems * font.size * (font.bold ? 1.08 : 1));
}

bool IsPort(const Card& card) { return card.kind == MemberKind::kInput || card.kind == MemberKind::kOutput; }
bool IsGroup(const Card& card) { return card.kind > MemberKind::kOutput; }
double LeftRoom(const Card& card) { return kPadding + (IsPort(card) ? 0 : card.look.verdict ? kIconRoom : 4); }
double RightRoom(const Card& card) { return kPadding + (IsGroup(card) ? kIconRoom : 0); }

const Font& AsideFont(const Card& card) { return card.look.note.empty() ? kFaintFont : kNoteFont; }

Point SizeOf(const Card& card, const View::Box& box) {
  const double aside = card.aside.empty() ? 0 : kGap + Width(card.aside, AsideFont(card));
  if (box.is_open) return {kPadding + Width(card.title, kHeadingFont) + aside + kPadding, kHeadingHeight};
  const double text = std::max(Width(card.title, kTitleFont) + aside, Width(card.detail, kFaintFont));
  // An even width keeps the box's middle, and so its edges, on whole pixels.
  return {2 * std::ceil((LeftRoom(card) + text + RightRoom(card)) / 2), IsPort(card) ? kPortHeight : kCardHeight};
}

// The two noncharacters are valid UTF-8, but not XML.
std::string XmlEscaped(string_view text) {
  return absl::StrReplaceAll(
      text,
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"}});
}

std::string Text(string_view text, const Font& font, Point at) {
  if (text.empty()) return "";
  return absl::StrCat(R"(<text class=")", font.class_name, R"(" x=")", at.x, R"(" y=")", at.y, R"(" fill=")",
                      font.color, R"(" font-size=")", font.size, font.bold ? R"(" font-weight="600)" : "",
                      R"(" textLength=")", Width(text, font), R"(" lengthAdjust="spacingAndGlyphs">)", XmlEscaped(text),
                      "</text>");
}

std::string Rect(string_view class_name, Point size, double radius, string_view attributes) {
  return absl::StrCat(R"(<rect class=")", class_name, R"(" width=")", size.x, R"(" height=")", size.y, R"(" rx=")",
                      radius, R"(" )", attributes, "/>");
}

// A tick, a question mark or a cross, so that the verdict does not rest on colour.
std::string Badge(const Card& card, Point at) {
  constexpr string_view kStrokes[] = {"M-3.5 0l2.5 2.6l4.5-5.2", "M-2.3-2a2.3 2.3 0 1 1 3.3 2q-1 .5-1 1.3M0 4v.1",
                                      "M-3-3l6 6M3-3l-6 6"};
  return absl::StrFormat(R"svg(<g transform="translate(%g %g)"><circle r="8" fill="%s"/>)svg"
                         R"(<path d="%s" fill="none" stroke="#fff" stroke-width="1.7" stroke-linecap="round"/></g>)",
                         at.x, at.y, card.look.color, kStrokes[Index(*card.look.verdict)]);
}

std::string Toggle(bool is_open, Point at) {
  return absl::StrFormat(R"svg(<g class="toggle" transform="translate(%g %g)">)svg"
                         R"(<circle r="9" fill="%s" fill-opacity=".16"/>)"
                         R"(<path d="M-4 0h8%s" stroke="%s" stroke-width="1.6" stroke-linecap="round"/></g>)",
                         at.x, at.y, kWire, is_open ? "" : "M0-4v8", kFaintInk);
}

std::string Frame(const Card& card, Point size) {
  return absl::StrCat(
      Rect("frame", size, 12, absl::StrFormat(R"(fill="%s" fill-opacity=".035" stroke="%s")", kWire, kLine)),
      Text(card.title, kHeadingFont, {kPadding, 20}),
      Text(card.aside, kFaintFont, {kPadding + Width(card.title, kHeadingFont) + kGap, 20}),
      Toggle(true, {size.x - 17, 16}));
}

std::string Body(const Card& card, const View::Box& box, Point size) {
  const double radius = IsPort(card) ? size.y / 2 : 8;
  const std::string paper = absl::StrFormat(R"(fill="%s" stroke="%s")", kPaper, kLine);
  std::string svg;
  // A group is a stack of two sheets, and a repeat one of three.
  if (card.repeats > 0) svg = Rect("paper", size, radius, paper + R"svg( transform="translate(6 6)")svg");
  if (IsGroup(card)) svg += Rect("paper", size, radius, paper + R"svg( transform="translate(3 3)")svg");
  const double emphasis = card.look.emphasis;
  const std::string tint = absl::StrFormat(
      R"(fill="%s" fill-opacity="%.2f" stroke="%s" stroke-opacity="%.2f" stroke-width="%.1f"%s)", card.look.color,
      0.07 + 0.36 * emphasis, card.look.color, std::min(1.0, 0.45 + 2.2 * emphasis), std::min(1.8, 1 + 3.2 * emphasis),
      card.look.verdict == Verdict::kUnknown ? R"( stroke-dasharray="5 3")" : "");
  absl::StrAppend(&svg, Rect("paper", size, radius, paper), Rect("tint", size, radius, tint));
  if (card.look.verdict) {
    absl::StrAppend(&svg, Badge(card, {kPadding + 6, size.y / 2}));
  } else if (!IsPort(card)) {
    absl::StrAppendFormat(&svg, R"(<rect x="6" y="9" width="3" height="%g" rx="1.5" fill="%s"/>)", size.y - 18,
                          card.look.color);
  }
  const double baseline = card.detail.empty() ? size.y / 2 + 4.5 : 19;
  absl::StrAppend(
      &svg, Text(card.title, kTitleFont, {LeftRoom(card), baseline}),
      Text(card.aside, AsideFont(card), {size.x - RightRoom(card) - Width(card.aside, AsideFont(card)), baseline}),
      Text(card.detail, kFaintFont, {LeftRoom(card), 35}));
  if (IsGroup(card) && !box.is_outside) absl::StrAppend(&svg, Toggle(false, {size.x - 18, size.y / 2}));
  return svg;
}

std::string DrawBox(const Picture& picture, uint32_t index, const Rectangle& place) {
  const Card& card = picture.cards[index];
  const View::Box& box = picture.view.boxes[index];
  std::string classes = absl::StrCat("box ", kKindNames[Index(card.kind)], IsGroup(card) ? " group" : "",
                                     box.is_open ? " open" : "", box.is_outside ? " outside" : "");
  if (card.look.verdict) absl::StrAppend(&classes, " ", VerdictWord(*card.look.verdict));
  if (!card.look.change.empty()) absl::StrAppend(&classes, " ", card.look.change);
  if (card.repeats > 0) classes += " repeat";
  std::string drawing = box.is_open ? Frame(card, place.size) : Body(card, box, place.size);
  if (box.member == picture.view.center) {
    drawing += Rect("center", place.size, 8, absl::StrFormat(R"(fill="none" stroke="%s" stroke-width="2")", kInk));
  }
  return absl::StrFormat(R"svg(<g class="%s" data-id="%s" transform="translate(%g %g)"%s><title>%s</title>%s</g>%c)svg",
                         classes, card.id, place.corner.x, place.corner.y, box.is_outside ? R"( opacity=".6")" : "",
                         XmlEscaped(card.tooltip), drawing, '\n');
}

std::string DrawLink(const Picture& picture, uint32_t index, const Route& route) {
  constexpr string_view kDashes[] = {"", R"( stroke-dasharray="1.5 3")", R"( stroke-dasharray="6 4")"};
  const View::Link& link = picture.view.links[index];
  std::string path;
  for (size_t i = 0; i < route.curve.size(); ++i) {
    absl::StrAppend(&path, i == 0 ? "M" : i == 1 ? "C" : " ", route.curve[i].x, " ", route.curve[i].y);
  }
  return absl::StrFormat(R"(<g class="link" data-source="%s" data-target="%s" color="%s"><title>%s</title>)"
                         R"(<path d="%s" fill="none" stroke="currentColor" stroke-width="%g"%s/>)"
                         R"(<path d="M%g %gl-3.2-6.5h6.4z" fill="currentColor"/></g>%c)",
                         picture.cards[link.source].id, picture.cards[link.target].id, kWire,
                         XmlEscaped(picture.link_tooltips[index]), path, link.count > 1 ? 2 : 1.2,
                         kDashes[Index(link.kind)], route.tip.x, route.tip.y, '\n');
}

}  // namespace

Chunks WriteSvg(const Picture& picture) {
  static_assert(View::kTop == Diagram::kTop);
  const View& view = picture.view;
  Diagram diagram;
  for (size_t index = 0; const View::Box& box : view.boxes) {
    diagram.boxes.push_back({SizeOf(picture.cards[index++], box), box.parent, box.is_open});
  }
  for (const View::Link& link : view.links) diagram.links.push_back({link.source, link.target, Index(link.kind)});
  const Layout layout = LayOut(diagram);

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
