#pragma once

#include <absl/functional/function_ref.h>

#include "core/picture/picture.h"

namespace oplens {

// Writes nodes as the graph collection that Google's Model Explorer opens. The file is as long as the model, so it
// is written a chunk at a time, in any order.
class ModelExplorerWriter {
 public:
  using Note = absl::FunctionRef<void(string_view key, string_view value)>;
  // Gives the notes on a node, which are shown as attributes before its own.
  using Annotate = absl::FunctionRef<void(NodeId node, Note note)>;

  // `leaves` are as LeavesOf gives them. All arguments must outlive this.
  ModelExplorerWriter(const Hierarchy& tree, std::span<const MemberId> leaves, const Paint& paint, Annotate annotate)
      : tree_(tree), model_(tree.model()), leaves_(leaves), paint_(paint), annotate_(annotate) {}

  uint32_t chunk_count() const { return leaves_.size() + 1; }
  // Good until the next call. Long lists and texts are cut, so that a chunk stays within about 3 MB.
  const std::string& Write(uint32_t chunk);

 private:
  void WriteLeaf(MemberId leaf);
  void WriteNode(NodeId node);
  void WriteIncomingEdges(MemberId leaf);
  void WriteOperands(std::span<const ValueId> values);
  void WriteAttributes(absl::FunctionRef<void(Note)> for_each);
  void WriteGraphName(GraphId graph);
  void WriteQuoted(string_view text);
  // Puts a comma first, unless the list was just opened.
  void StartItem(string_view text);
  const std::string& NamespaceOf(MemberId group);
  bool Has(MemberId leaf) const;
  bool Has(GraphId graph) const;

  const Hierarchy& tree_;
  const Model& model_;
  std::span<const MemberId> leaves_;
  const Paint& paint_;
  Annotate annotate_;
  std::string json_;
  std::pair<MemberId, std::string> last_namespace_{kNoMember, ""};  // Neighbours share theirs.
};

}  // namespace oplens
