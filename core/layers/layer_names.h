#pragma once

#include <deque>

#include "core/lineage/ancestry.h"
#include "core/structure/scope_path.h"

namespace oplens {

// Says which layer a node belongs to: its module or scope, or else the node itself.
class LayerNames {
 public:
  // `depth` is the most steps that a name keeps, or 0 for all. `ancestry` is null without source files.
  LayerNames(const Model& model, const Ancestry* ancestry, uint32_t depth);

  string_view Of(NodeId node);

 private:
  string_view InModel(const Model& model, ScopeFinder& scopes, NodeId node);

  const Model& model_;
  const Ancestry* ancestry_;
  uint32_t depth_;
  ScopeFinder scopes_;
  std::deque<ScopeFinder> source_scopes_;  // By generation.
};

}  // namespace oplens
