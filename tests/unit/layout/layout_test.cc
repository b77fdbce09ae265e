#include "core/layout/layout.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <climits>
#include <random>
#include <set>
#include <utility>

#include "core/layout/simplex.h"

namespace oplens::test {
namespace {

constexpr uint32_t kTop = Diagram::kTop;

uint32_t AddBox(Diagram& diagram, uint32_t parent = kTop, double width = 100) {
  diagram.boxes.push_back({{width, 40}, parent});
  return diagram.boxes.size() - 1;
}

uint32_t AddFrame(Diagram& diagram, uint32_t parent = kTop) {
  diagram.boxes.push_back({{60, 26}, parent, true});
  return diagram.boxes.size() - 1;
}

double Right(const Rectangle& box) { return box.corner.x + box.size.x; }
double Bottom(const Rectangle& box) { return box.corner.y + box.size.y; }
double Middle(const Rectangle& box) { return box.corner.x + box.size.x / 2; }
bool IsInside(Point point, const Rectangle& box) {
  return point.x > box.corner.x && point.x < Right(box) && point.y > box.corner.y + 0.01 &&
         point.y < Bottom(box) - 0.01;
}
bool Overlap(const Rectangle& a, const Rectangle& b) {
  return a.corner.x < Right(b) && b.corner.x < Right(a) && a.corner.y < Bottom(b) && b.corner.y < Bottom(a);
}

std::vector<Point> Flatten(const Route& route) {
  std::vector<Point> points = {route.curve[0]};
  for (size_t i = 0; i + 3 < route.curve.size(); i += 3) {
    for (int step = 1; step <= 7; ++step) {
      const double t = step / 7.0, u = 1 - t;
      const auto mix = [&](double Point::* axis) {
        const Point* at = &route.curve[i];
        return u * u * u * at[0].*axis + 3 * u * u * t * at[1].*axis + 3 * u * t * t * at[2].*axis +
               t * t * t * at[3].*axis;
      };
      points.push_back({mix(&Point::x), mix(&Point::y)});
    }
  }
  return points;
}

// The pairs of links from different sources that cross.
int CountCrossings(const Diagram& diagram) {
  const Layout layout = LayOut(diagram);
  const auto side = [](Point a, Point b, Point c) { return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x) > 0; };
  std::set<std::pair<size_t, size_t>> crossing;
  for (size_t one = 0; one < diagram.links.size(); ++one) {
    for (size_t other = 0; other < one; ++other) {
      if (diagram.links[one].source == diagram.links[other].source) continue;
      const std::vector<Point> p = Flatten(layout.links[one]), q = Flatten(layout.links[other]);
      for (size_t i = 1; i < p.size(); ++i) {
        for (size_t j = 1; j < q.size(); ++j) {
          if (std::max(p[i - 1].y, p[i].y) < std::min(q[j - 1].y, q[j].y) ||
              std::max(q[j - 1].y, q[j].y) < std::min(p[i - 1].y, p[i].y) ||
              side(p[i - 1], p[i], q[j - 1]) == side(p[i - 1], p[i], q[j]) ||
              side(q[j - 1], q[j], p[i - 1]) == side(q[j - 1], q[j], p[i])) {
            continue;
          }
          crossing.emplace(one, other);
        }
      }
    }
  }
  return static_cast<int>(crossing.size());
}

// With cycles, loops, links to frames, and empty frames.
Diagram RandomDiagram(std::mt19937& random) {
  Diagram diagram;
  std::vector<uint32_t> frames = {kTop}, closed = {AddBox(diagram)};
  for (uint32_t count = random() % 25; count > 0; --count) {
    const uint32_t parent = frames[random() % frames.size()];
    if (random() % 4 == 0) {
      frames.push_back(AddFrame(diagram, parent));
    } else {
      closed.push_back(AddBox(diagram, parent, 40 + 2 * static_cast<double>(random() % 100)));
    }
  }
  for (uint32_t count = random() % 35; count > 0; --count) {
    const uint32_t source = closed[random() % closed.size()];
    diagram.links.push_back({source, static_cast<uint32_t>(random() % diagram.boxes.size()), random() % 5 == 0});
  }
  return diagram;
}

TEST(Layout, NestsBoxesAndLeadsLinksAroundThem) {
  std::mt19937 random(19);
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    const Diagram diagram = RandomDiagram(random);
    const Layout layout = LayOut(diagram);
    for (size_t i = 0; i < layout.boxes.size(); ++i) {
      const Rectangle& box = layout.boxes[i];
      const uint32_t parent = diagram.boxes[i].parent;
      const Rectangle around = parent == kTop ? Rectangle{{}, layout.size} : layout.boxes[parent];
      ASSERT_TRUE(IsInside(box.corner, around) && IsInside({Right(box), Bottom(box)}, around));
      for (size_t j = 0; j < i; ++j) ASSERT_FALSE(diagram.boxes[j].parent == parent && Overlap(box, layout.boxes[j]));
    }
    for (size_t i = 0; i < layout.links.size(); ++i) {
      const Route& route = layout.links[i];
      const Rectangle &source = layout.boxes[diagram.links[i].source], &target = layout.boxes[diagram.links[i].target];
      ASSERT_TRUE(IsInside({route.curve[0].x, route.curve[0].y - 1}, source) && route.curve[0].y == Bottom(source));
      ASSERT_TRUE(IsInside({route.tip.x, route.tip.y + 1}, target) && route.tip.y == target.corner.y);
      for (const Point point : Flatten(route)) {
        ASSERT_TRUE(IsInside(point, {{-1, -16}, {layout.size.x + 2, layout.size.y + 32}}));
        for (size_t box = 0; box < layout.boxes.size(); ++box) {
          ASSERT_TRUE(diagram.boxes[box].is_frame || !IsInside(point, layout.boxes[box])) << "link " << i;
        }
      }
    }
  }
}

TEST(Layout, KeepsTheTrunkStraightUnderResidualLinks) {
  Diagram diagram;
  for (uint32_t box = 0; box < 13; ++box) {
    AddBox(diagram, kTop, 80 + 20 * (box % 4));
    if (box > 0) diagram.links.push_back({box - 1, box});
    if (box > 0 && box % 3 == 0) diagram.links.push_back({box - 3, box});
  }
  const Layout layout = LayOut(diagram);
  for (const Rectangle& box : layout.boxes) EXPECT_EQ(Middle(box), Middle(layout.boxes[0]));
  EXPECT_EQ(CountCrossings(diagram), 0);
}

// Layers of attention with a residual link, each fed by one mask. Those in `open` are frames.
Diagram Transformer(const std::set<int>& open) {
  Diagram diagram;
  const uint32_t mask = AddBox(diagram);
  uint32_t last = AddBox(diagram);
  for (int layer = 0; layer < 4; ++layer) {
    if (!open.contains(layer)) {
      const uint32_t box = AddBox(diagram);
      diagram.links.insert(diagram.links.end(), {{mask, box}, {std::exchange(last, box), box}});
      continue;
    }
    const uint32_t frame = AddFrame(diagram);
    const uint32_t query = AddBox(diagram, frame), key = AddBox(diagram, frame), score = AddBox(diagram, frame);
    const uint32_t masked = AddBox(diagram, frame), sum = AddBox(diagram, frame);
    diagram.links.insert(diagram.links.end(), {{last, query},
                                               {last, key},
                                               {query, score},
                                               {key, score},
                                               {score, masked},
                                               {mask, masked},
                                               {masked, sum},
                                               {last, sum}});
    last = sum;
  }
  return diagram;
}

TEST(Layout, FeedsAMaskToEveryLayerWithoutCrossings) {
  for (const std::set<int>& open : {std::set<int>{}, {1}, {0, 1, 2, 3}})
    EXPECT_EQ(CountCrossings(Transformer(open)), 0);
}

TEST(Layout, KeepsRowsAndSidesWhenABoxOpens) {
  // For each two of the outermost boxes: which is higher, or within a row, which is on the left.
  const auto arrangement = [](const Diagram& diagram) {
    const Layout layout = LayOut(diagram);
    std::vector<Rectangle> boxes;
    for (size_t box = 0; box < diagram.boxes.size(); ++box) {
      if (diagram.boxes[box].parent == kTop) boxes.push_back(layout.boxes[box]);
    }
    std::string relations;
    for (const Rectangle& a : boxes) {
      for (const Rectangle& b : boxes)
        relations += Bottom(a) < b.corner.y ? '^' : Overlap({a.corner, {1e9, a.size.y}}, b) ? '<' : '.';
    }
    return relations;
  };
  for (int layer = 0; layer < 4; ++layer) EXPECT_EQ(arrangement(Transformer({layer})), arrangement(Transformer({})));
}

TEST(Layout, FinishesATangle) {
  std::mt19937 random(19);
  Diagram diagram;
  for (int box = 0; box < 300; ++box) AddBox(diagram);
  for (int link = 0; link < 2000; ++link) {
    diagram.links.push_back({static_cast<uint32_t>(random() % 300), static_cast<uint32_t>(random() % 300)});
  }
  const Layout layout = LayOut(diagram);
  for (size_t i = 0; i < layout.boxes.size(); ++i) {
    for (size_t j = 0; j < i; ++j) ASSERT_FALSE(Overlap(layout.boxes[i], layout.boxes[j]));
  }
}

TEST(Simplex, FindsTheLeastCost) {
  constexpr int kCount = 4, kValues = 7;
  std::mt19937 random(19);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<layout::Constraint> constraints;
    for (int to = 1; to < kCount; ++to) {
      for (int from = 0; from < to; ++from) {
        if (below(3) > 0) constraints.push_back({from, to, below(3), below(5)});
      }
    }
    const auto cost = [&](const std::vector<int>& values) {
      int sum = 0;
      for (const auto& [from, to, least, weight] : constraints) {
        if (values[to] - values[from] < least) return INT_MAX;
        sum += weight * (values[to] - values[from]);
      }
      return sum;
    };
    int least = INT_MAX;
    for (int code = 0; code < kValues * kValues * kValues * kValues; ++code) {
      std::vector<int> values;
      for (int rest = code; values.size() < kCount; rest /= kValues) values.push_back(rest % kValues);
      least = std::min(least, cost(values));
    }
    ASSERT_LT(least, INT_MAX);
    EXPECT_EQ(cost(layout::Minimize(kCount, constraints)), least) << trial;
  }
}

}  // namespace
}  // namespace oplens::test
