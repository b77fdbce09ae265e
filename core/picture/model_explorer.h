#pragma once

#include "core/picture/picture.h"

namespace oplens {

// Writes nodes as the graph collection that Google's Model Explorer opens. The file is as long as the model, so it
// is written a chunk at a time, in any order.
class ModelExplorerWriter {
 public:
  using Notes = std::vector<std::pair<std::string, std::string>>;

  // `leaves` are as LeavesOf gives them. All arguments must outlive this.
  ModelExplorerWriter(const Hierarchy& tree, std::span<const MemberId> leaves, const Paint& paint)
      : tree_(tree), model_(tree.model()), leaves_(leaves), paint_(paint) {}

  uint32_t chunk_count() const { return leaves_.size() + 1; }
  // The node that a chunk describes, or kNoNode.
  NodeId NodeIn(uint32_t chunk) const;
  // `notes` are shown as attributes of that node, before its own. Long lists and texts are cut, so that a chunk stays
  // within about 3 MB.
  std::string Write(uint32_t chunk, const Notes& notes) const;

 private:
  std::string Leaf(MemberId leaf, Notes notes) const;
  std::string Namespace(MemberId leaf) const;
  std::string IncomingEdges(MemberId leaf) const;
  std::string Operands(std::span<const ValueId> values) const;
  std::string GraphName(GraphId graph) const;
  bool Has(MemberId leaf) const;
  bool Has(GraphId graph) const;

  const Hierarchy& tree_;
  const Model& model_;
  std::span<const MemberId> leaves_;
  const Paint& paint_;
};

}  // namespace oplens
