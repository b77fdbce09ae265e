#pragma once

#include <vector>

#include "core/cost/amount.h"
#include "core/ir/model.h"

// What it takes to store and to run a model. docs/cost.md defines each figure.
namespace oplens {

struct Cost {
  Amount parameters;      // Elements of constants.
  Amount constant_bytes;  // Their stored size.
  Amount macs;            // Multiply-accumulates, those of any graph that is called included.

  Cost& operator+=(const Cost& other) {
    parameters += other.parameters;
    constant_bytes += other.constant_bytes;
    macs += other.macs;
    return *this;
  }
};

// By node. A constant counts for the first node that reads it, so that sums over nodes count it once.
std::vector<Cost> NodeCosts(const Model& model);

struct ModelCost {
  explicit ModelCost(const Model& model);

  Amount parameters;             // Of all graphs.
  Amount macs;                   // Of one run of the main graph.
  Amount peak_activation_bytes;  // Of the main graph, run in file order.
};

}  // namespace oplens
