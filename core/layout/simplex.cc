#include "core/layout/simplex.h"

#include <climits>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>

namespace oplens::layout {
namespace {

// Keeps a spanning tree of constraints that have no slack, and moves subtrees for as long as that lowers the cost.
class Simplex {
 public:
  Simplex(int count, std::vector<Constraint> constraints)
      : root_(count),
        edges_(std::move(constraints)),
        value_(count + 1, INT_MIN),
        tree_edge_(count + 1, -1),
        slope_(count + 1),
        mark_(count + 1) {
    for (int variable = 0; variable < count; ++variable) edges_.push_back({root_, variable, 0});
    IndexEdges();
    StartLow();
  }

  std::vector<int> Solve() && {
    constexpr int64_t kMostSteps = 3'000'000;
    for (int variable = 0, idle = 0; idle < root_ && steps_ < kMostSteps; variable = (variable + 1) % root_) {
      // The subtree can only move so that its tree edge grows.
      const int direction = edges_[tree_edge_[variable]].to == variable ? 1 : -1;
      const bool gains = slope_[variable] * direction < 0;
      if (gains) Pivot(variable, direction);
      idle = gains ? 0 : idle + 1;
      ++steps_;
    }
    value_.pop_back();
    return std::move(value_);
  }

 private:
  std::span<const int> EdgesAt(int variable) const {
    return {incident_.data() + starts_[variable], incident_.data() + starts_[variable + 1]};
  }
  int Across(int edge, int variable) const { return edges_[edge].from + edges_[edge].to - variable; }
  int Parent(int variable) const { return Across(tree_edge_[variable], variable); }

  void IndexEdges() {
    starts_.resize(root_ + 2);
    for (const Constraint& edge : edges_) {
      for (const int end : {edge.from, edge.to}) ++starts_[end];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    incident_.resize(starts_.back());
    for (int edge = static_cast<int>(edges_.size()); edge-- > 0;) {
      for (const int end : {edges_[edge].from, edges_[edge].to}) incident_[--starts_[end]] = edge;
    }
  }

  // Gives each variable its lowest value. The constraints that set these are the first tree.
  void StartLow() {
    std::vector<int> waiting(root_ + 1);
    for (const Constraint& edge : edges_) {
      ++waiting[edge.to];
      slope_[edge.to] += edge.weight;
      slope_[edge.from] -= edge.weight;
    }
    value_[root_] = 0;
    std::vector<int> order = {root_};
    for (size_t next = 0; next < order.size(); ++next) {
      for (const int index : EdgesAt(order[next])) {
        const Constraint& edge = edges_[index];
        if (edge.from != order[next]) continue;
        if (value_[edge.from] + edge.least >= value_[edge.to]) {
          value_[edge.to] = value_[edge.from] + edge.least;
          tree_edge_[edge.to] = index;
        }
        if (--waiting[edge.to] == 0) order.push_back(edge.to);
      }
    }
    for (size_t i = order.size() - 1; i > 0; --i) slope_[Parent(order[i])] += slope_[order[i]];
  }

  void MarkSubtree(int top) {
    ++stamp_;
    subtree_.assign(1, top);
    for (size_t next = 0; next < subtree_.size(); ++next) {
      const int variable = subtree_[next];
      mark_[variable] = stamp_;
      for (const int edge : EdgesAt(variable)) {
        if (const int other = Across(edge, variable); tree_edge_[other] == edge) subtree_.push_back(other);
      }
      steps_ += std::ssize(EdgesAt(variable));
    }
  }

  // Moves the subtree until a constraint stops it, and hangs it from that one.
  void Pivot(int top, int direction) {
    MarkSubtree(top);
    int stop = -1, inside = -1, room = INT_MAX;
    for (const int variable : subtree_) {
      for (const int index : EdgesAt(variable)) {
        const Constraint& edge = edges_[index];
        if (mark_[direction > 0 ? edge.to : edge.from] == stamp_) continue;
        const int slack = value_[edge.to] - value_[edge.from] - edge.least;
        if (slack >= room) continue;
        room = slack;
        stop = index;
        inside = variable;
      }
    }
    for (const int variable : subtree_) value_[variable] += direction * room;

    const int64_t slope = slope_[top];
    AddSlopeFrom(Parent(top), -slope);
    AddSlopeFrom(Across(stop, inside), slope);
    for (int64_t below = 0;;) {  // The path from `inside` to `top` turns over.
      const int parent = Parent(inside);
      stop = std::exchange(tree_edge_[inside], stop);
      below = std::exchange(slope_[inside], slope - below);
      if (inside == top) break;
      inside = parent;
    }
  }

  void AddSlopeFrom(int variable, int64_t slope) {
    for (; variable != root_; variable = Parent(variable), ++steps_) slope_[variable] += slope;
  }

  int root_;
  std::vector<Constraint> edges_;
  std::vector<int> starts_, incident_;
  std::vector<int> value_;
  std::vector<int> tree_edge_;  // To the parent.
  std::vector<int64_t> slope_;  // What it costs to raise the variable and its subtree by one.
  std::vector<int> subtree_, mark_;
  int stamp_ = 0;
  int64_t steps_ = 0;
};

}  // namespace

std::vector<int> Minimize(int variable_count, std::vector<Constraint> constraints) {
  return Simplex(variable_count, std::move(constraints)).Solve();
}

}  // namespace oplens::layout
