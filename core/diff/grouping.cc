#include "core/diff/grouping.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "core/diff/conventions.h"
#include "core/ir/operands.h"
#include "core/structure/scope_path.h"

namespace oplens {
namespace {

using Aspect = Change::Aspect;
using Group = Diff::Group;

// "[1,4]" of "int8[1,4]".
string_view ShapeOf(string_view type) { return type.substr(std::min(type.find('['), type.size())); }

Group GroupOf(const Change& change, bool is_quantized) {
  if (change.aspect == Aspect::kWeights && change.is_setting) return Group::kStructure;
  if (change.aspect == Aspect::kWeights) return NamesAScale(change.subject) ? Group::kQuantization : Group::kWeights;
  // Quantizing puts a conversion behind a constant, and changes element types and the versions that they need.
  const bool follows = (change.aspect == Aspect::kInput && change.old_value.starts_with("constant ")) ||
                       (change.aspect == Aspect::kType && ShapeOf(change.old_value) == ShapeOf(change.new_value)) ||
                       (change.aspect == Aspect::kOp && change.subject == "version");
  return change.aspect == Aspect::kQuantization || (is_quantized && follows) ? Group::kQuantization : Group::kStructure;
}

Group GroupOf(const Model& model, NodeId node, const Diff::Entry& entry, bool is_quantized) {
  Group group = Group::kWeights;
  if (entry.old_node == kNoNode || entry.new_node == kNoNode) {
    group = is_quantized && IsInClass(model, node, "quantization") ? Group::kQuantization : Group::kStructure;
  }
  for (const Change& change : entry.changes) group = std::min(group, GroupOf(change, is_quantized));
  return group;
}

}  // namespace

void GroupEntries(const Model& old_model, const Model& new_model, Diff& diff) {
  if (diff.nodes.empty()) return;
  ScopeFinder old_scopes(old_model), new_scopes(new_model);
  absl::flat_hash_map<string_view, size_t> positions;
  for (Diff::Entry& entry : diff.nodes) {
    const bool is_removed = entry.new_node == kNoNode;
    const NodeId node = is_removed ? entry.old_node : entry.new_node;
    entry.group = GroupOf(is_removed ? old_model : new_model, node, entry, diff.quantization.has_value());
    const string_view name = (is_removed ? old_scopes : new_scopes).Find(node).text;
    const auto [position, is_new] = positions.try_emplace(name, diff.layers.size());
    if (is_new) diff.layers.push_back({.name = std::string(name)});
    Diff::Layer& layer = diff.layers[position->second];
    ++(is_removed ? layer.removed : entry.old_node == kNoNode ? layer.added : layer.changed);
    for (const Change& change : entry.changes) layer.aspects.Add(change.aspect);
    layer.group = std::min(layer.group, entry.group);
  }
  std::ranges::stable_sort(diff.layers, {}, &Diff::Layer::group);
}

}  // namespace oplens
