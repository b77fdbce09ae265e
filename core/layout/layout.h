#pragma once

#include <cstdint>
#include <vector>

// Places nested boxes in rows, so that links run downwards. It knows nothing of models.
//
// Each frame is laid out by itself, in the three steps of level.h, and is then one box to the frame around it. So
// opening a box leaves every other in its row, and the work is bounded for each frame.
namespace oplens {

// In pixels, from the top left.
struct Point {
  bool operator==(const Point&) const = default;

  double x = 0;
  double y = 0;
};

struct Rectangle {
  Point corner;
  Point size;
};

struct Diagram {
  static constexpr uint32_t kTop = UINT32_MAX;

  struct Box {
    Point size;              // Of a frame: that of its heading, which links keep clear of.
    uint32_t parent = kTop;  // A frame that comes earlier.
    bool is_frame = false;
  };

  // Links with the same source and style share one line for as long as they can.
  struct Link {
    uint32_t source;  // Never a frame.
    uint32_t target;
    uint32_t style = 0;
  };

  std::vector<Box> boxes;
  std::vector<Link> links;
};

struct Route {
  std::vector<Point> curve;  // A start, then three points for each cubic piece.
  Point tip;                 // Of the arrow, just past the curve's end.
};

struct Layout {
  Point size;
  std::vector<Rectangle> boxes;
  std::vector<Route> links;
};

// The same diagram always gives the same layout.
Layout LayOut(const Diagram& diagram);

}  // namespace oplens
