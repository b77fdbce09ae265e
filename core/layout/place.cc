#include <algorithm>
#include <cmath>
#include <utility>

#include "core/layout/level.h"
#include "core/layout/simplex.h"

namespace oplens::layout {
namespace {

constexpr double kFramePadding = 14, kRoomForToggle = 34;
constexpr double kBesideItem = 10, kBesideLine = 4;  // Two neighbours keep the sum of theirs between them.
constexpr double kRowGap = 24, kBorderGap = 12, kMostExtraGap = 64;

// A piece of a net that would like to be vertical. The gap is that under the row of the same number.
struct Pull {
  int column;
  double offset;
  int other_column;
  double other_offset;
  int gap;
  int weight;
  bool joins_frames = false;  // Lining up the link would make a staircase of equal frames, so their middles line up.
};

std::vector<Pull> FindPulls(const Level& level) {
  // Links between neighbouring items weigh most, which keeps the trunk straight and bends a residual link around it.
  constexpr int kBetweenItems = 12, kToLine = 3;
  std::vector<Pull> pulls;
  const auto pull_line = [&](int line, const Level::End& end, int gap) {
    pulls.push_back({line, 0, level.items[end.item].column, end.offset, gap, kToLine});
  };
  for (const Level::Net& net : level.nets) {
    const int start = level.SourceRow(net);
    for (const int line : {net.down, net.up}) {
      if (line != kNone && !net.enters()) pull_line(line, net.source, start);
    }
    for (const Level::End& target : net.targets) {
      const Level::Item& item = level.items[target.item];
      if (net.enters() || item.row != start + 1) {
        pull_line(item.row > start ? net.down : net.up, target, item.row - 1);
      } else {
        pulls.push_back({level.ColumnAt(net, start), net.source.offset, item.column, target.offset, start,
                         kBetweenItems, item.is_frame && level.items[net.source.item].is_frame});
      }
    }
  }
  return pulls;
}

int Pixels(double length) { return static_cast<int>(std::ceil(length)); }

// Keeps the columns of each row apart, in their order, and between the frame's sides.
std::vector<Constraint> KeepApart(const Level& level, int left, int right) {
  std::vector<std::vector<const Level::Item*>> items(level.columns.size());
  for (const Level::Item& item : level.items) items[item.column].push_back(&item);
  std::vector<int> order(level.columns.size());
  for (int column = 0; column < std::ssize(order); ++column) order[level.columns[column].position] = column;

  struct Last {
    int column;
    double reach;
  };
  const double padding = level.heading ? kFramePadding - kBesideLine : 0;
  std::vector<Last> lasts(level.rows.size(), {left, padding});
  std::vector<Constraint> constraints;
  const auto follow = [&](int row, int column, double reach) {
    const Last last = std::exchange(lasts[row], {column, reach});
    const int least = Pixels(last.reach + reach);
    if (!constraints.empty() && constraints.back().from == last.column && constraints.back().to == column) {
      constraints.back().least = std::max(constraints.back().least, least);
    } else {
      constraints.push_back({last.column, column, least});
    }
  };
  for (const int index : order) {
    const Level::Column& column = level.columns[index];
    for (const Level::Item* item : items[index]) follow(item->row, index, item->size.x / 2 + kBesideItem);
    if (column.net == kNone) continue;
    for (int row = column.first_row; row <= column.last_row; ++row) follow(row, index, kBesideLine);
    if (column.first_row > 0 || !level.heading) continue;
    constraints.push_back({left, index, Pixels(level.heading->x)});
    constraints.push_back({index, right, Pixels(kRoomForToggle)});
  }
  for (int row = 0; row < std::ssize(lasts); ++row) follow(row, right, padding);
  constraints.push_back({left, right, level.heading ? Pixels(level.heading->x + kRoomForToggle) : 0, 1});
  return constraints;
}

void PlaceColumns(Level& level, const std::vector<Pull>& pulls) {
  const int left = static_cast<int>(level.columns.size()), right = left + 1;
  std::vector<Constraint> constraints = KeepApart(level, left, right);
  int count = right + 1;
  // A variable below both ends of a pull costs the distance between them.
  for (const Pull& pull : pulls) {
    if (pull.column == pull.other_column) continue;
    constraints.push_back({count, pull.column, pull.joins_frames ? 0 : -Pixels(pull.offset), pull.weight});
    constraints.push_back(
        {count++, pull.other_column, pull.joins_frames ? 0 : -Pixels(pull.other_offset), pull.weight});
  }
  const std::vector<int> xs = Minimize(count, std::move(constraints));
  for (int column = 0; column < left; ++column) level.columns[column].x = xs[column] - xs[left];
  level.size.x = xs[right] - xs[left];
}

void PlaceRows(Level& level, const std::vector<Pull>& pulls) {
  // Links that run far sideways get more height, so that they can be told apart.
  std::vector<double> heights(level.rows.size()), extra_gaps(level.rows.size());
  for (const Pull& pull : pulls) {
    const double run =
        level.columns[pull.column].x + pull.offset - level.columns[pull.other_column].x - pull.other_offset;
    extra_gaps[pull.gap] = std::max(extra_gaps[pull.gap], std::min(kMostExtraGap, std::floor(std::abs(run) / 16)));
  }
  for (const Level::Item& item : level.items) heights[item.row] = std::max(heights[item.row], item.size.y);
  double y = level.heading ? level.heading->y : 0;
  for (int row = 0; row <= level.last_row(); ++row) {
    level.rows[row] = {y, y + heights[row]};
    y += heights[row] + extra_gaps[row] + (row == 0 || row + 1 == level.last_row() ? kBorderGap : kRowGap);
  }
  level.size.y = level.rows.back().bottom + (level.heading ? kBesideLine : 0);

  // Beside a tall frame, an item stays near what feeds it, or else near what it feeds.
  for (Level::Item& item : level.items) item.y = level.rows[item.row].bottom - item.size.y;
  for (const Level::Net& net : level.nets) {
    for (const Level::End& end : net.targets) level.items[end.item].y = level.rows[level.items[end.item].row].top;
  }
}

}  // namespace

void Place(Level& level) {
  const std::vector<Pull> pulls = FindPulls(level);
  PlaceColumns(level, pulls);
  PlaceRows(level, pulls);
}

}  // namespace oplens::layout
