#include "core/ir/bodies.h"

namespace oplens {

std::vector<GraphId> BodiesOf(const Model& model, NodeId node) {
  std::vector<const Attribute*> attributes;
  for (const Attribute& attribute : model[model[node].attributes]) {
    if (attribute.kind == AttributeKind::kGraph) attributes.push_back(&attribute);
  }
  std::ranges::stable_sort(attributes, {}, [&](const Attribute* attribute) { return model[attribute->name]; });
  std::vector<GraphId> graphs;
  if (model.op(node).body != kNoGraph) graphs.push_back(model.op(node).body);
  for (const Attribute* attribute : attributes) {
    for (const Word word : model.items(*attribute)) graphs.push_back(GraphId(word));
  }
  return graphs;
}

}  // namespace oplens
