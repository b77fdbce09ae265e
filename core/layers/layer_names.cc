#include "core/layers/layer_names.h"

#include <absl/strings/match.h>

#include "core/ir/operands.h"

namespace oplens {
namespace {

// TorchScript's exporter writes the module `layer1.0.conv1` as "/layer1/layer1.0/conv1".
void SpellAsModule(ScopePath path, std::string& module) {
  module.clear();
  string_view previous;
  ForEachStep(path, [&](string_view step, string_view) {
    const bool repeats =
        !previous.empty() && absl::StartsWith(step, previous) && step.substr(previous.size(), 1) == ".";
    absl::StrAppend(&module, repeats || module.empty() ? "" : ".", repeats ? step.substr(previous.size()) : step);
    previous = step;
  });
}

bool Multiplies(const Model& model, NodeId node) {
  return std::ranges::any_of(std::array{"convolution", "matmul", "recurrent", "attention"},
                             [&](const char* name) { return IsInClass(model, node, name); });
}

}  // namespace

LayerNames::LayerNames(const Model& model, const Ancestry* ancestry, uint32_t depth)
    : model_(model), ancestry_(ancestry), depth_(depth), scopes_(model) {
  if (!ancestry) return;
  for (const Ancestry::Generation& generation : ancestry->generations())
    source_scopes_.emplace_back(*generation.source);
}

string_view LayerNames::InModel(const Model& model, ScopeFinder& scopes, NodeId node) {
  ScopePath path = scopes.Find(node);
  if (absl::StartsWith(path.text, "/")) {
    SpellAsModule(path, respelled_);
    path = {respelled_, '.'};
  }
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
  // A convolution that was fused with its normalization and activation does most of the work.
  const auto source = [&](const Ancestry::Ancestor& it) -> const Model& {
    return *ancestry_->generations()[it.generation].source;
  };
  auto anchor = std::ranges::find_if(ancestors, [&](const auto& it) { return Multiplies(source(it), it.node); });
  if (anchor == ancestors.end()) anchor = ancestors.begin();
  return InModel(source(*anchor), source_scopes_[anchor->generation], anchor->node);
}

}  // namespace oplens
