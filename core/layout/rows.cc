#include <algorithm>

#include "core/layout/level.h"
#include "core/layout/simplex.h"

namespace oplens::layout {
namespace {

using Neighbors = std::vector<std::vector<int>>;

// Each once, so that nothing depends on which items are frames.
Neighbors FindSuccessors(const Level& level) {
  Neighbors successors(level.items.size());
  for (const Level::Net& net : level.nets) {
    if (net.enters()) continue;
    for (const Level::End& target : net.targets) successors[net.source.item].push_back(target.item);
  }
  for (std::vector<int>& list : successors) {
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
  return successors;
}

// Drops the edges that lead back to an item on the path of a depth-first search.
void BreakCycles(Neighbors& successors) {
  enum class State : uint8_t { kNew, kOnPath, kDone };
  std::vector<State> states(successors.size());
  std::vector<std::pair<int, size_t>> path;
  for (int start = 0; start < std::ssize(successors); ++start) {
    if (states[start] == State::kNew) path.emplace_back(start, 0);
    while (!path.empty()) {
      auto& [item, next] = path.back();
      std::vector<int>& list = successors[item];
      states[item] = next < list.size() ? State::kOnPath : State::kDone;
      if (states[item] == State::kDone) {
        path.pop_back();
      } else if (states[list[next]] == State::kOnPath) {
        list.erase(list.begin() + static_cast<ptrdiff_t>(next));
      } else if (const int successor = list[next++]; states[successor] == State::kNew) {
        path.emplace_back(successor, 0);
      }
    }
  }
}

void Rank(Level& level, const Neighbors& successors) {
  // An item's links share a line, so together they weigh as much as one. A mask then does not pull its readers up.
  constexpr int kNetWeight = 24;
  constexpr size_t kLoneItemsInRow = 5;
  const int count = static_cast<int>(level.items.size());
  const int top = count, bottom = count + 1;
  std::vector<bool> is_entered(count), is_left(count), is_linked(count);
  for (const Level::Net& net : level.nets) {
    if (net.leaves) is_left[net.source.item] = true;
    for (const Level::End& target : net.targets) (net.enters() ? is_entered : is_linked)[target.item] = true;
  }
  std::vector<Constraint> constraints = {{top, bottom, 1, 1}};
  std::vector<int> lone;
  for (int item = 0; item < count; ++item) {
    const int weight = 1 + kNetWeight / std::max(1, static_cast<int>(successors[item].size()));
    for (const int successor : successors[item]) constraints.push_back({item, successor, 1, weight});
    constraints.push_back({top, item, 1, is_entered[item]});
    constraints.push_back({item, bottom, 1, is_left[item]});
    if (is_linked[item] || is_entered[item] || is_left[item] || !successors[item].empty()) continue;
    if (lone.size() >= kLoneItemsInRow) constraints.push_back({lone[lone.size() - kLoneItemsInRow], item, 1});
    lone.push_back(item);
  }
  const std::vector<int> ranks = Minimize(count + 2, std::move(constraints));
  for (int item = 0; item < count; ++item) level.items[item].row = ranks[item] - ranks[top];
  level.rows.resize(ranks[bottom] - ranks[top] + 1);
}

int AddColumn(Level& level, const Level::Column& column) {
  level.columns.push_back(column);
  return static_cast<int>(level.columns.size()) - 1;
}

// An item goes under the one before it, if that feeds nothing else and the item has no other input but constants.
void AddItemColumns(Level& level, const Neighbors& successors) {
  Neighbors predecessors(level.items.size());
  std::vector<bool> is_fed(level.items.size());
  for (int item = 0; item < std::ssize(successors); ++item) {
    for (const int successor : successors[item]) predecessors[successor].push_back(item);
  }
  for (const Level::Net& net : level.nets) {
    for (const Level::End& target : net.targets) is_fed[target.item] = true;
  }
  Neighbors rows(level.rows.size());
  for (int item = 0; item < std::ssize(level.items); ++item) rows[level.items[item].row].push_back(item);
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (const int item : rows[row]) {
      std::vector<int>& inputs = predecessors[item];
      if (inputs.size() > 1) std::erase_if(inputs, [&](int input) { return !is_fed[input]; });
      const bool continues =
          inputs.size() == 1 && successors[inputs[0]].size() == 1 && level.items[inputs[0]].row == row - 1;
      level.items[item].column = continues ? level.items[inputs[0]].column : AddColumn(level, {row, row});
      level.columns[level.items[item].column].last_row = row;
    }
  }
}

void AddNetColumns(Level& level, int index) {
  Level::Net& net = level.nets[index];
  const auto branch = [&](int upper, int lower, int row) {
    if (upper != lower) level.branches.push_back({upper, lower, row});
  };
  const int start = level.SourceRow(net);
  int lowest = net.leaves ? level.last_row() : 0, highest = start + 1;
  for (const Level::End& target : net.targets) {
    lowest = std::max(lowest, level.items[target.item].row - 1);
    highest = std::min(highest, level.items[target.item].row);
  }
  if (net.enters() || lowest > start) {
    net.down = AddColumn(level, {net.enters() ? 0 : start + 1, lowest, index});
    branch(level.ColumnAt(net, start), net.down, start);
  }
  const auto turn = [&](int item_column, int row, bool is_below) {
    const int turn_row = is_below ? row + 1 : row - 1;
    const int column = AddColumn(level, {turn_row, turn_row});
    for (const int side : {item_column, net.up}) is_below ? branch(side, column, row) : branch(column, side, turn_row);
  };
  if (highest <= start) {
    net.up = AddColumn(level, {highest, start, index});
    turn(level.ColumnAt(net, start), start, true);
  }
  for (const Level::End& target : net.targets) {
    const Level::Item& item = level.items[target.item];
    if (item.row > start) {
      branch(level.ColumnAt(net, item.row - 1), item.column, item.row - 1);
    } else {
      turn(item.column, item.row, false);
    }
  }
}

}  // namespace

void AssignRows(Level& level) {
  Neighbors successors = FindSuccessors(level);
  BreakCycles(successors);
  Rank(level, successors);
  AddItemColumns(level, successors);
  for (int net = 0; net < std::ssize(level.nets); ++net) AddNetColumns(level, net);
}

}  // namespace oplens::layout
