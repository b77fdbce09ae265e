#pragma once

#include "core/base/interrupt.h"
#include "core/structure/view.h"

namespace oplens {

// In pixels, from the top left.
struct Point {
  double x = 0;
  double y = 0;
};

struct Rectangle {
  Point corner;
  Point size;
};

struct Route {
  std::vector<Point> curve;  // A start, then three points for each cubic piece. Empty if Graphviz found no way.
  Point tip;                 // Of the arrow, just past the curve's end.
};

struct Layout {
  Point size;
  std::vector<Rectangle> boxes;
  std::vector<Route> links;
};

// Has Graphviz's `dot` place the view's boxes. `sizes` has that of each closed box, and of each open one's heading.
// Graphviz is given numbers only, and never a model's text.
absl::StatusOr<Layout> LayOut(const View& view, std::span<const Point> sizes, const Interrupt& interrupt);

}  // namespace oplens
