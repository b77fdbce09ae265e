#include "core/layers/layer_names.h"

namespace oplens {

LayerNames::LayerNames(const Model& model, const Ancestry* ancestry, uint32_t depth)
    : model_(model), ancestry_(ancestry), depth_(depth), scopes_(model) {
  if (!ancestry) return;
  for (const Ancestry::Generation& generation : ancestry->generations())
    source_scopes_.emplace_back(*generation.source);
}

string_view LayerNames::InModel(const Model& model, ScopeFinder& scopes, NodeId node) {
  const ScopePath path = scopes.Find(node);
  if (path.text.empty()) return PrimaryName(model, node);
  if (depth_ == 0) return path.text;
  string_view name;
  uint32_t steps = 0;
  ForEachStep(path, [&](string_view, string_view so_far) { name = ++steps <= depth_ ? so_far : name; });
  return name;
}

string_view LayerNames::Of(NodeId node) {
  const std::vector<Ancestry::Ancestor> ancestors =
      ancestry_ ? ancestry_->AncestorsOf(node) : std::vector<Ancestry::Ancestor>();
  if (ancestors.empty()) return InModel(model_, scopes_, node);
  const Ancestry::Ancestor& owner = ancestors.front();
  return InModel(*ancestry_->generations()[owner.generation].source, source_scopes_[owner.generation], owner.node);
}

}  // namespace oplens
