#pragma once

#include "core/base/interrupt.h"
#include "core/diff/change.h"
#include "core/diff/quantization_report.h"
#include "core/ir/model.h"

namespace oplens {

class SupportReport;

// What changed between two versions of a model; see docs/diff.md. It does not refer to the models.
struct Diff {
  // How deep a node's difference goes, the deepest first.
  enum class Group : uint8_t { kStructure = 1, kQuantization, kWeights };

  struct Entry {
    NodeId old_node;  // kNoNode if it was added.
    NodeId new_node;  // kNoNode if it was removed.
    Changes changes;
    Group group = Group::kStructure;
  };

  // The entries of one module or scope.
  struct Layer {
    std::string name;
    uint32_t added = 0, removed = 0, changed = 0;
    Aspects aspects;
    Group group = Group::kWeights;  // The deepest of its entries'.
  };

  // One backend's verdicts on each model, to compare those too.
  struct Reports {
    const SupportReport& before;
    const SupportReport& after;
  };

  static absl::StatusOr<Diff> Between(const Model& old_model, const Model& new_model, const Reports* reports = nullptr,
                                      Aspects ignored = {}, const Interrupt& interrupt = NeverInterrupt);

  // The models are known to be the same only if there are no warnings either.
  bool empty() const { return nodes.empty() && changes.empty(); }

  std::vector<Entry> nodes;           // In the new model's order, each removed one after the node that it followed.
  Changes changes;                    // Those that belong to no node.
  std::vector<std::string> warnings;  // What could not be compared.
  std::vector<Layer> layers;          // By group, and within one in the order of `nodes`.
  std::optional<QuantizationReport> quantization;
};

}  // namespace oplens
