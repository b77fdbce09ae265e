#pragma once

#include <vector>

#include "core/base/interrupt.h"
#include "core/ir/model.h"

namespace oplens {
namespace matching {
class Matcher;
}

// Which node of one version of a model each node of another is. It goes by weights, structure and names, so that
// neither shifted positions nor regenerated names upset it. Paired nodes may differ in anything, even their op. It
// does not refer to the models.
class Pairing {
 public:
  static absl::StatusOr<Pairing> Find(const Model& old_model, const Model& new_model,
                                      const Interrupt& interrupt = NeverInterrupt);
  explicit Pairing(const matching::Matcher& matcher);

  // kNoNode for a node that was added.
  NodeId OldOf(NodeId new_node) const { return old_of_[Index(new_node)]; }
  // kNoNode for a node that was removed.
  NodeId NewOf(NodeId old_node) const { return new_of_[Index(old_node)]; }

 private:
  std::vector<NodeId> old_of_, new_of_;
};

}  // namespace oplens
