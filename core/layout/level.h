#pragma once

#include <optional>

#include "core/layout/layout.h"

namespace oplens::layout {

inline constexpr int kNone = -1;

// What one frame holds, not counting what is inside the frames in it. The first row and the last have no items: links
// enter and leave the frame through them.
struct Level {
  struct Item {
    uint32_t box;
    Point size;
    bool is_frame;
    int row = 0;
    int column = kNone;
    double y = 0;
  };

  // Where a net meets an item.
  struct End {
    int item;
    double offset = 0;  // From the item's middle.
  };

  // The links from one source. They run down one column, and branch off just above each target.
  struct Net {
    bool enters() const { return source.item == kNone; }

    uint32_t id;  // The same in every level.
    End source;
    std::vector<End> targets;
    bool leaves = false;
    int down = kNone;  // Its column, unless it ends in the next row.
    int up = kNone;    // A second one, to targets that are not below the source.
    // The frame around this one would like the nets that enter, and those that leave, in the order of these.
    double wish = 0;
  };

  // Something that stays vertical through some rows: a chain of items, a part of a net, or the place where a net turns.
  struct Column {
    int first_row;
    int last_row;
    int net = kNone;  // Whose `down` or `up` it is.
    int position = 0;
    double x = 0;
  };

  // A piece of a net from one row to the next.
  struct Branch {
    int upper;  // Columns.
    int lower;
    int row;  // The upper one's.
  };

  struct Row {
    double top = 0;
    double bottom = 0;
  };

  int last_row() const { return static_cast<int>(rows.size()) - 1; }
  int SourceRow(const Net& net) const { return net.enters() ? 0 : items[net.source.item].row; }
  // The column that the net is in at a row from its source's on.
  int ColumnAt(const Net& net, int row) const {
    return net.enters() || row > SourceRow(net) ? net.down : items[net.source.item].column;
  }
  double X(const End& end) const { return columns[items[end.item].column].x + end.offset; }

  std::optional<Point> heading;  // The whole diagram has none.
  std::vector<Item> items;
  std::vector<Net> nets;  // By id.
  std::vector<Row> rows;
  std::vector<Column> columns;
  std::vector<Branch> branches;
  Point size;
};

// Gives each item a row, and makes the columns and branches. It needs no sizes.
void AssignRows(Level& level);
// Gives each column a position from the left, so that few branches cross. It needs no sizes.
void OrderColumns(Level& level);
// Gives columns, rows and items their coordinates, and the level its size.
void Place(Level& level);

}  // namespace oplens::layout
