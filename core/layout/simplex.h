#pragma once

#include <vector>

namespace oplens::layout {

// Demands that value[to] - value[from] >= least, and costs `weight` for each unit of that difference.
struct Constraint {
  int from;
  int to;
  int least;
  int weight = 0;
};

// Values that meet all constraints, which must form no cycle, at the least cost. This is the network simplex of
// Gansner and others, "A Technique for Drawing Directed Graphs". If that takes too long, the cost is not the least.
std::vector<int> Minimize(int variable_count, std::vector<Constraint> constraints);

}  // namespace oplens::layout
