#include "core/structure/hierarchy.h"

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "core/origins/module_names.h"
#include "core/structure/hierarchy_builder.h"
#include "core/structure/scope_path.h"

namespace oplens {

Hierarchy::Hierarchy(const Model& model, bool is_outline, const Original& original)
    : model_(&model), is_outline_(is_outline) {
  HierarchyBuilder(*this, original).Build();
}

MemberKind Hierarchy::kind(MemberId member) const {
  if (is_node(member)) return MemberKind::kNode;
  return is_group(member) ? group(member).kind : port(member).kind;
}

uint32_t Hierarchy::main_nodes(MemberId member) const {
  return is_group(member) ? group(member).main_nodes : is_node(member) && !is_auxiliary_[Index(member)];
}

bool Hierarchy::is_auxiliary(MemberId member) const {
  return main_nodes(member) == 0 && (is_node(FirstOf(member)) || kind(FirstOf(member)) == MemberKind::kScope);
}

MemberId Hierarchy::FirstOf(MemberId member) const {
  while (kind(member) == MemberKind::kRange) member = members(member)[0];
  return member;
}

GraphId Hierarchy::GraphOf(MemberId member) const {
  if (is_node(member)) return model()[NodeOf(member)].graph;
  return is_group(member) ? group(member).graph : port(member).graph;
}

MemberId Hierarchy::SourceOf(ValueId value) const {
  if (value == kNoValue) return kNoMember;
  if (const NodeId producer = model()[value].producer; producer != kNoNode) return MemberOf(producer);
  const auto input = inputs_.find(value);
  return input == inputs_.end() ? kNoMember : input->second;
}

std::span<const MemberId> Hierarchy::OutputsOf(ValueId value) const {
  const auto found = outputs_.find(value);
  return found == outputs_.end() ? std::span<const MemberId>() : found->second;
}

std::string Hierarchy::Id(MemberId member) const {
  if (is_node(member)) return model().Address(NodeOf(member));
  if (is_group(member)) return absl::StrCat("group-", absl::Hex(group(member).key, absl::kZeroPad16));
  return absl::StrCat("port-", Index(member) - model().node_count());
}

MemberId Hierarchy::FindId(string_view id) const {
  if (uint64_t key = 0; absl::ConsumePrefix(&id, "group-"))
    return absl::SimpleHexAtoi(id, &key) ? FindKey(key) : kNoMember;
  if (uint32_t port = 0; absl::ConsumePrefix(&id, "port-")) {
    return absl::SimpleAtoi(id, &port) && port < ports_.size() ? MemberId{model().node_count() + port} : kNoMember;
  }
  const size_t colon = id.find(':');
  uint32_t graph = 0;
  uint32_t position = 0;
  if (colon == string_view::npos || !absl::SimpleAtoi(id.substr(0, colon), &graph) ||
      !absl::SimpleAtoi(id.substr(colon + 1), &position) || graph >= model().graph_count()) {
    return kNoMember;
  }
  const Slice<Node> nodes = model()[GraphId{graph}].nodes;
  return position < nodes.count ? MemberId{nodes.first + position} : kNoMember;
}

MemberId Hierarchy::FindPath(GraphId graph, string_view path) const {
  const std::string module = ModuleOfTorchScriptScope(path);
  for (const ScopePath spelling : {ScopePath{path, '/'}, {path, '.'}, {module, '.'}}) {
    uint64_t key = GraphKey(graph);
    ForEachStep(spelling, [&](string_view step, string_view) { key = ChildKey(key, step); });
    if (const MemberId found = FindKey(key); found != kNoMember) return found;
  }
  return kNoMember;
}

MemberId Hierarchy::FindKey(uint64_t key) const {
  MemberId member =
      by_key_.Find(by_key_.Hash(key), [&](MemberId id) { return group(id).key == key; }).value_or(kNoMember);
  if (member == kNoMember) return member;
  while (kind(member) == MemberKind::kScope && members(member).size() == 1 && parent(member) == kNoMember) {
    member = members(member)[0];
  }
  return member;
}

string_view Hierarchy::ShortName(NodeId node) const {
  const auto name = respelled_.find(node);
  return name == respelled_.end() ? PrimaryName(*model_, node) : name->second;
}

}  // namespace oplens
