#pragma once

#include "core/base/interrupt.h"
#include "core/diff/change.h"
#include "core/ir/model.h"

namespace oplens {

class SupportReport;

// What changed between two versions of a model; see docs/diff.md. It does not refer to the models.
struct Diff {
  struct Entry {
    NodeId old_node;  // kNoNode if it was added.
    NodeId new_node;  // kNoNode if it was removed.
    std::vector<Change> changes;
  };

  // One backend's verdicts on each model, to compare those too.
  struct Reports {
    const SupportReport& before;
    const SupportReport& after;
  };

  static absl::StatusOr<Diff> Between(const Model& old_model, const Model& new_model, const Reports* reports = nullptr,
                                      const Interrupt& interrupt = NeverInterrupt);

  // The models are known to be the same only if there are no warnings either.
  bool empty() const { return nodes.empty() && changes.empty(); }

  std::vector<Entry> nodes;           // In the new model's order, each removed one after the node that it followed.
  std::vector<Change> changes;        // Those that belong to no node.
  std::vector<std::string> warnings;  // What could not be compared.
};

}  // namespace oplens
