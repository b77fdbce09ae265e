#include "core/layout/layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "core/layout/level.h"

namespace oplens {
namespace layout {
namespace {

constexpr double kArrowLength = 6;

// Joins points with curves that are vertical at both ends. Two points at the same height make a turn.
class CurveWriter {
 public:
  void Add(Point point) {
    const size_t count = points_.size();
    if (count > 0 && points_.back() == point) return;
    if (count > 1 && points_[count - 2].x == point.x && points_.back().x == point.x) points_.pop_back();
    points_.push_back(point);
  }

  Route Finish() const {
    constexpr double kTurnDepth = 14;
    Route route = {{points_[0]}, {points_.back().x, points_.back().y + kArrowLength}};
    double turn = kTurnDepth;
    for (size_t i = 1; i < points_.size(); ++i) {
      const Point from = points_[i - 1], to = points_[i];
      const double y = from.y == to.y ? from.y + std::exchange(turn, -turn) : (from.y + to.y) / 2;
      route.curve.insert(route.curve.end(), {{from.x, y}, {to.x, y}, to});
    }
    return route;
  }

 private:
  std::vector<Point> points_;
};

class NestedLayout {
 public:
  explicit NestedLayout(const Diagram& diagram) : diagram_(diagram), levels_(1), places_(diagram.boxes.size()) {
    AddItems();
    AddNets();
    Arrange(levels_[0]);
  }

  Layout Finish() const {
    Layout layout{.size = levels_[0].size};
    for (uint32_t box = 0; box < places_.size(); ++box) {
      const Level& level = levels_[places_[box].level];
      const Level::Item& item = level.items[places_[box].item];
      const Point origin = OriginOf(box, layout);
      layout.boxes.push_back(
          {{origin.x + level.columns[item.column].x - item.size.x / 2, origin.y + item.y}, item.size});
    }
    for (uint32_t link = 0; link < diagram_.links.size(); ++link) {
      CurveWriter writer;
      for (const Hop& hop : HopsOf(diagram_.links[link])) Trace(hop, net_ids_[link], layout, writer);
      layout.links.push_back(writer.Finish());
    }
    return layout;
  }

 private:
  static constexpr uint32_t kBorder = Diagram::kTop;

  struct BoxPlace {
    int level = 0;
    int item = 0;
    int inner_level = kNone;  // Of a frame.
    int depth = 0;
  };

  // The part of a link that lies in one level, between two of its boxes or its border.
  struct Hop {
    uint32_t some_box() const { return from == kBorder ? to : from; }

    uint32_t from;
    uint32_t to;
  };

  uint32_t Parent(uint32_t box) const { return diagram_.boxes[box].parent; }
  int ItemOf(uint32_t box) const { return box == kBorder ? kNone : places_[box].item; }
  Point OriginOf(uint32_t box, const Layout& layout) const {
    return Parent(box) == Diagram::kTop ? Point() : layout.boxes[Parent(box)].corner;
  }
  Level* InnerLevel(const Level& level, int item) {
    const int inner = item == kNone ? kNone : places_[level.items[item].box].inner_level;
    return inner == kNone ? nullptr : &levels_[inner];
  }
  // Null if the net does not pass through the level.
  static auto* FindNet(auto& level, uint32_t id) {
    const auto found = std::ranges::lower_bound(level.nets, id, {}, &Level::Net::id);
    return found != level.nets.end() && found->id == id ? &*found : nullptr;
  }

  void AddItems() {
    for (uint32_t index = 0; const Diagram::Box& box : diagram_.boxes) {
      BoxPlace& place = places_[index];
      if (box.parent != Diagram::kTop) {
        place.level = places_[box.parent].inner_level;
        place.depth = places_[box.parent].depth + 1;
      }
      place.item = static_cast<int>(levels_[place.level].items.size());
      levels_[place.level].items.push_back({index++, box.size, box.is_frame});
      if (!box.is_frame) continue;
      place.inner_level = static_cast<int>(levels_.size());
      levels_.push_back({.heading = box.size});
    }
  }

  // Out of the frames around the source, across the level that holds both ends, and into those around the target.
  std::vector<Hop> HopsOf(const Diagram::Link& link) const {
    std::vector<Hop> hops, inwards;
    uint32_t from = link.source, to = link.target;
    while (Parent(from) != Parent(to)) {
      if (places_[from].depth >= places_[to].depth) {
        hops.push_back({std::exchange(from, Parent(from)), kBorder});
      } else {
        inwards.push_back({kBorder, std::exchange(to, Parent(to))});
      }
    }
    hops.push_back({from, to});
    hops.insert(hops.end(), inwards.rbegin(), inwards.rend());
    return hops;
  }

  void AddNets() {
    std::map<std::pair<uint32_t, uint32_t>, std::vector<uint32_t>> bundles;
    for (uint32_t index = 0; const Diagram::Link& link : diagram_.links) {
      bundles[{link.source, link.style}].push_back(index++);
    }
    net_ids_.resize(diagram_.links.size());
    for (uint32_t id = 0; const auto& [key, links] : bundles) {
      for (const uint32_t link : links) {
        net_ids_[link] = id;
        for (const Hop& hop : HopsOf(diagram_.links[link])) AddHop(hop, id);
      }
      ++id;
    }
  }

  void AddHop(const Hop& hop, uint32_t id) {
    std::vector<Level::Net>& nets = levels_[places_[hop.some_box()].level].nets;
    if (nets.empty() || nets.back().id != id) nets.push_back({id, {ItemOf(hop.from)}});
    Level::Net& net = nets.back();
    if (hop.to == kBorder) {
      net.leaves = true;
    } else if (std::ranges::count(net.targets, ItemOf(hop.to), &Level::End::item) == 0) {
      net.targets.push_back({ItemOf(hop.to)});
    }
  }

  // Recurses as deep as frames nest. They are arranged from the top down, each knowing where its links come from.
  void Arrange(Level& level) {
    AssignRows(level);
    OrderColumns(level);
    std::vector<std::vector<Level::Net*>> nets_of(level.items.size());
    for (Level::Net& net : level.nets) {
      if (!net.enters()) nets_of[net.source.item].push_back(&net);
      for (const Level::End& target : net.targets) nets_of[target.item].push_back(&net);
    }
    std::vector<int> frames;
    for (int item = 0; item < std::ssize(level.items); ++item) {
      if (InnerLevel(level, item)) frames.push_back(item);
    }
    std::ranges::stable_sort(frames, {}, [&](int item) { return level.items[item].row; });
    for (const int item : frames) ArrangeFrame(level, item, nets_of[item]);
    Place(level);
  }

  void ArrangeFrame(Level& level, int item, const std::vector<Level::Net*>& nets) {
    Level& inner = *InnerLevel(level, item);
    for (const Level::Net* net : nets) {
      if (Level::Net* inside = FindNet(inner, net->id)) {
        inside->wish = inside->enters() ? PositionAbove(level, *net, item) : PositionBelow(level, *net);
      }
    }
    Arrange(inner);
    level.items[item].size = inner.size;
    for (Level::Net* net : nets) {
      const Level::Net* inside = FindNet(inner, net->id);
      if (!inside) continue;  // It ends at the frame itself.
      Level::End& end = inside->enters() ? *std::ranges::find(net->targets, item, &Level::End::item) : net->source;
      end.offset = inner.columns[inside->down].x - inner.size.x / 2;
    }
  }

  // Where the net comes from as it reaches the item, counted in columns.
  static double PositionAbove(const Level& level, const Level::Net& net, int item) {
    const int row = level.items[item].row - 1;
    if (row < level.SourceRow(net)) return level.columns[net.up].position;
    const int column = level.ColumnAt(net, row);
    const double within = column == net.down ? 0 : net.source.offset / level.items[net.source.item].size.x;
    return level.columns[column].position + within;
  }

  // The mean of where the net goes as it leaves its source.
  static double PositionBelow(const Level& level, const Level::Net& net) {
    double sum = 0, count = 0;
    const auto add = [&](int column) {
      if (column == kNone) return;
      sum += level.columns[column].position;
      ++count;
    };
    add(net.down);
    add(net.up);
    for (const Level::End& target : net.targets) {
      if (level.items[target.item].row == level.SourceRow(net) + 1) add(level.items[target.item].column);
    }
    return sum / count;
  }

  // Links fan out along a closed box's side, each leaning towards where it goes.
  static double Attachment(const Level& level, const Level::End& end, double towards) {
    const Level::Item& item = level.items[end.item];
    const double x = level.X(end), run = towards - x;
    return item.is_frame ? x : x + std::round(0.42 * item.size.x * run / (std::abs(run) + item.size.x / 2));
  }

  void Trace(const Hop& hop, uint32_t id, const Layout& layout, CurveWriter& writer) const {
    const Level& level = levels_[places_[hop.some_box()].level];
    const Level::Net& net = *FindNet(level, id);
    const Point origin = OriginOf(hop.some_box(), layout);
    const auto add = [&](double x, double y) { writer.Add({origin.x + x, origin.y + y}); };
    const auto above = [&](int row) { return level.rows[row].top - kArrowLength; };

    const auto target = std::ranges::find(net.targets, ItemOf(hop.to), &Level::End::item);
    const int start = level.SourceRow(net);
    const int end = hop.to == kBorder ? level.last_row() + 1 : level.items[target->item].row;
    const int line = end <= start ? net.up : net.enters() || end > start + 1 ? net.down : kNone;
    const double line_x = line == kNone ? 0 : level.columns[line].x;
    if (!net.enters()) {
      const Level::Item& item = level.items[net.source.item];
      const double x = Attachment(level, net.source, line == kNone ? level.X(*target) : line_x);
      add(x, item.y + item.size.y);
      add(x, level.rows[start].bottom);
      if (line != kNone) add(line_x, end <= start ? level.rows[start].bottom : level.rows[start + 1].top);
    }
    if (hop.to == kBorder) return add(line_x, level.size.y);
    if (line != kNone) add(line_x, end <= start ? above(end) : level.rows[end - 1].bottom);
    add(Attachment(level, *target, line == kNone ? level.X(net.source) : line_x), above(end));
  }

  const Diagram& diagram_;
  std::vector<Level> levels_;  // The whole diagram's, then each frame's.
  std::vector<BoxPlace> places_;
  std::vector<uint32_t> net_ids_;  // By link.
};

}  // namespace
}  // namespace layout

Layout LayOut(const Diagram& diagram) { return layout::NestedLayout(diagram).Finish(); }

}  // namespace oplens
