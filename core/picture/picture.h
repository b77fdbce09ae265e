#pragma once

#include "core/picture/paint.h"
#include "core/structure/view.h"
#include "core/summary/symbol_table.h"
#include "core/support/support.h"

namespace oplens {

// A view in words and colours, ready for any format. Texts are short, valid UTF-8, and free of control characters.
struct Picture {
  // One for each of the view's boxes.
  struct Card {
    std::string id;
    MemberKind kind;
    std::string title;
    std::string aside;   // Beside the title.
    std::string detail;  // Under it.
    std::string tooltip;
    Paint::Look look;
    uint32_t repeats;
  };

  Picture(const Hierarchy& tree, View shown, const Sizes& sizes, const Paint& paint);

  View view;
  std::vector<Card> cards;
  std::vector<std::string> link_tooltips;
};

// The node's op with its operands and options, on one line.
std::string SummaryLine(const SymbolTable& symbols, NodeId node);

// A file in parts, each of a few kilobytes at most.
using Chunks = std::vector<std::string>;

}  // namespace oplens
