#pragma once

#include "core/lineage/lineage.h"

namespace oplens {

// A model with the files that it was made from, each from the one before. The models must outlive it.
class Ancestry {
 public:
  struct Generation {
    const Model* source;
    std::shared_ptr<const Lineage> lineage;  // From `source` to the next model.
  };

  // How exactly an origin is known: the node itself, or only its line or module.
  enum class Precision : uint8_t { kNode, kLine, kModule };

  // A node of a source file.
  struct Ancestor {
    uint32_t generation;
    NodeId node;
    Evidence evidence;        // Through a chain of files, the weakest evidence of any link.
    std::vector<NodeId> via;  // What it became in each later source file.
    Precision precision = Precision::kNode;
  };

  // Where the source nodes of one name or layer went.
  struct Descent {
    struct Lost {
      uint32_t generation;
      NodeId node;
      Fate fate;
    };

    std::vector<NodeId> nodes;  // Of the model, ascending.
    std::vector<Lost> lost;
  };

  // Oldest first, and at least one.
  Ancestry(std::vector<Generation> generations, const Model& model)
      : generations_(std::move(generations)), model_(&model) {}

  std::span<const Generation> generations() const { return generations_; }

  // Each as far back as it can be traced. First the one that does the node's work, such as a convolution that was
  // fused with its batch norm; then the others in the order in which they ran.
  std::vector<Ancestor> AncestorsOf(NodeId node) const;
  // Starts in the oldest file that has the name. NOT_FOUND, with a suggestion, if none does.
  absl::StatusOr<Descent> Follow(string_view name) const;

 private:
  const Model& MadeFrom(size_t generation) const;
  // By node of that generation's source: what became of it in the end.
  std::vector<Fate> FinalFates(size_t generation) const;
  Descent Follow(size_t generation, std::vector<bool> wanted, const OriginMatcher& matcher) const;

  std::vector<Generation> generations_;
  const Model* model_;
};

}  // namespace oplens
