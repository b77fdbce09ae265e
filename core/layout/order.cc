#include <algorithm>
#include <numeric>
#include <random>
#include <span>

#include "core/layout/level.h"

namespace oplens::layout {
namespace {

template <typename Number>
int Sign(Number difference) {
  return (difference > 0) - (difference < 0);
}

// Global sifting, after Bachmaier and others, "A Global k-Level Crossing Reduction Algorithm": all columns stand in one
// order, and each in turn moves to its best place. Whole columns move, so long links never cross one another.
class Sifter {
 public:
  explicit Sifter(const Level& level) : level_(level), position_(level.columns.size()) { IndexNeighbors(); }

  std::vector<int> BestPositions() {
    // An order is kept only if it is better, so the first start, which follows the order of the boxes, wins ties.
    constexpr int kMostStarts = 12, kMostIdleRounds = 3;
    constexpr int64_t kStepsForMoreStarts = 250'000;
    std::vector<int> best;
    int64_t fewest = INT64_MAX;
    for (int start = 0; start < kMostStarts && fewest > 0 && steps_ < kStepsForMoreStarts; ++start) {
      Build(InsertionOrder(start));
      if (start == 0) best = position_;
      int64_t crossings = CountCrossings();
      for (int round = 0, idle = 0; idle <= kMostIdleRounds && fewest > 0; ++round, ++idle) {
        if (crossings < fewest) best = position_;
        fewest = std::min(fewest, crossings);
        if (idle == kMostIdleRounds || fewest == 0) break;
        const int64_t gain = SiftAll(round % 2 == 1);
        crossings -= gain;
        if (gain > 0) idle = -1;
      }
    }
    return best;
  }

 private:
  static constexpr int64_t kMostSteps = 3'000'000;

  // A column has two slots in each of its rows: for its neighbours in the row above, and for those in the row below.
  int Slot(int column, int row, bool is_below) const { return base_[column] + 2 * row + is_below; }
  std::span<const int> NeighborsIn(int slot) const {
    return {neighbors_.data() + starts_[slot], neighbors_.data() + starts_[slot + 1]};
  }

  void IndexNeighbors() {
    int slots = 0;
    for (const Level::Column& column : level_.columns) {
      base_.push_back(slots - 2 * column.first_row);
      slots += 2 * (column.last_row - column.first_row + 1);
    }
    const auto for_each_end = [&](auto visit) {
      const auto both = [&](const Level::Branch& branch) {
        visit(Slot(branch.upper, branch.row, true), branch.lower);
        visit(Slot(branch.lower, branch.row + 1, false), branch.upper);
      };
      std::ranges::for_each(level_.branches, both);
      for (int index = 0; const Level::Column& column : level_.columns) {
        for (int row = column.first_row; row < column.last_row; ++row) both({index, index, row});
        ++index;
      }
    };
    starts_.resize(slots + 1);
    for_each_end([&](int slot, int) { ++starts_[slot]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    neighbors_.resize(starts_.back());
    for_each_end([&](int slot, int neighbor) { neighbors_[--starts_[slot]] = neighbor; });
  }

  // 1 if the frame around would like `a` to the left of `b`, -1 if to the right, and otherwise 0.
  int Wish(const Level::Column& a, const Level::Column& b) const {
    const bool share_border =
        (a.first_row == 0 && b.first_row == 0) || (a.last_row == level_.last_row() && b.last_row == a.last_row);
    return share_border && a.net != kNone && b.net != kNone ? Sign(level_.nets[b.net].wish - level_.nets[a.net].wish)
                                                            : 0;
  }

  // Shows `visit` the far ends' positions for each pair of pieces that leave the two columns side by side.
  template <typename Visit>
  void ForEachPair(int a, int b, int stride, Visit visit) {
    const Level::Column &first = level_.columns[a], &second = level_.columns[b];
    const int end = 2 * std::min(first.last_row, second.last_row) + 2;
    ++steps_;
    for (int slot = 2 * std::max(first.first_row, second.first_row); slot < end; slot += stride) {
      const std::span<const int> others = NeighborsIn(base_[b] + slot);
      for (const int one : NeighborsIn(base_[a] + slot)) {
        steps_ += std::ssize(others);
        for (const int other : others) visit(position_[one], position_[other]);
      }
    }
  }

  int64_t CountCrossings() {
    int64_t count = 0;
    for (size_t right = 0; right < order_.size() && steps_ < kMostSteps; ++right) {
      for (const int left : std::span(order_).first(right)) {
        count += Wish(level_.columns[left], level_.columns[order_[right]]) < 0;
        ForEachPair(left, order_[right], 2, [&](int one, int other) { count += one > other; });
      }
    }
    return count;
  }

  // Puts a column that is not in the order at its best place. Returns how many fewer crossings that has than `before`.
  int64_t Insert(int column, int before, bool prefers_right) {
    int64_t cost = 0, least = 0, cost_before = 0;
    int best = steps_ < kMostSteps ? 0 : before;
    for (int place = 0; place < std::ssize(order_) && (place > 0 || steps_ < kMostSteps); ++place) {
      position_[column] = place;  // Level with the one that it passes, and so on the same side of all others.
      cost += Wish(level_.columns[column], level_.columns[order_[place]]);
      ForEachPair(column, order_[place], 1, [&](int one, int other) {
        if (one != kNone && other != kNone) cost += Sign(other - one);
      });
      if (place + 1 == before) cost_before = cost;
      if (cost > least || (cost == least && !prefers_right)) continue;
      least = cost;
      best = place + 1;
    }
    order_.insert(order_.begin() + best, column);
    Renumber(best);
    return cost_before - least;
  }

  void Renumber(int from) {
    for (int place = from; place < std::ssize(order_); ++place) position_[order_[place]] = place;
  }

  void Build(const std::vector<int>& columns) {
    order_.clear();
    std::ranges::fill(position_, kNone);
    for (const int column : columns) Insert(column, static_cast<int>(order_.size()), true);
  }

  // Among equal places a column takes the farthest to one side, which lets the next round find new moves.
  int64_t SiftAll(bool prefers_right) {
    int64_t gain = 0;
    for (const int column : std::vector(order_)) {
      if (steps_ >= kMostSteps) break;
      const int before = position_[column];
      order_.erase(order_.begin() + before);
      Renumber(before);
      gain += Insert(column, before, prefers_right);
    }
    return gain;
  }

  // Downwards, then upwards, and then outwards from some row.
  std::vector<int> InsertionOrder(int start) {
    const int middle = start == 0   ? 0
                       : start == 1 ? level_.last_row()
                                    : static_cast<int>(random_() % level_.rows.size());
    std::vector<std::pair<int, double>> keys;
    for (const Level::Column& column : level_.columns) {
      const double wish = column.net != kNone && column.first_row == 0 ? level_.nets[column.net].wish : 0;
      keys.emplace_back(std::max({0, column.first_row - middle, middle - column.last_row}),
                        start < 2 ? wish : static_cast<double>(random_()));
    }
    std::vector<int> columns(keys.size());
    std::iota(columns.begin(), columns.end(), 0);
    std::ranges::stable_sort(columns, {}, [&](int column) { return keys[column]; });
    return columns;
  }

  const Level& level_;
  std::vector<int> base_, starts_, neighbors_;
  std::vector<int> order_;
  std::vector<int> position_;  // kNone for a column that is not yet in the order.
  std::minstd_rand random_;
  int64_t steps_ = 0;
};

}  // namespace

void OrderColumns(Level& level) {
  const std::vector<int> positions = Sifter(level).BestPositions();
  for (size_t column = 0; column < positions.size(); ++column) level.columns[column].position = positions[column];
}

}  // namespace oplens::layout
