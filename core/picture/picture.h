#pragma once

#include "core/structure/totals.h"
#include "core/structure/view.h"
#include "core/support/verdict_word.h"

namespace oplens {

// What colours and marks show. Without tallies, colours show the classes of ops.
struct Paint {
  const Tallies* tallies = nullptr;
  bool by_partition = false;

  // As "#rrggbb"; legible on light and on dark.
  string_view ColorOf(const Hierarchy& tree, MemberId member) const;
};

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
    string_view color;
    std::optional<Verdict> verdict;
  };

  Picture(const Hierarchy& tree, View shown, const Sizes& sizes, const Paint& paint);

  View view;
  std::vector<Card> cards;
  std::vector<std::string> link_tooltips;
};

// A file in parts, each of a few kilobytes at most.
using Chunks = std::vector<std::string>;

}  // namespace oplens
