#include "core/structure/labels.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "core/ir/ir_text.h"

namespace oplens {
namespace {

string_view Relative(string_view name, string_view scope) {
  const bool is_inside = !scope.empty() && name.size() > scope.size() + 1 && absl::StartsWith(name, scope) &&
                         (name[scope.size()] == '/' || name[scope.size()] == '.');
  if (is_inside) return name.substr(scope.size() + 1);
  return name.size() > 1 && name[0] == '/' ? name.substr(1) : name;
}

// Nodes of a flat model have arbitrary names, so their addresses say more about a range.
std::string EndOfRange(const Hierarchy& tree, MemberId member, MemberId within, bool is_last) {
  while (tree.kind(member) == MemberKind::kRange) {
    const std::span<const MemberId> members = tree.members(member);
    std::vector<MemberId> named;  // An outline's ranges are about their modules, if they have any.
    std::ranges::copy_if(members, std::back_inserter(named),
                         [&](MemberId it) { return tree.is_outline() && tree.is_group(it) && !tree.is_auxiliary(it); });
    const std::span<const MemberId> ends = named.empty() ? members : named;
    member = is_last ? ends.back() : ends.front();
  }
  return tree.is_node(member) ? tree.Id(member) : LabelOf(tree, member, within);
}

// "Conv, Relu, Add…": the commonest ops of a range of nodes, which say more than its ends. Empty for any other range.
std::string OpsOfRange(const Hierarchy& tree, MemberId range) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::pair<string_view, int>> ops;
  for (const MemberId member : tree.members(range)) {
    if (tree.is_auxiliary(member) && tree.main_nodes(range) > 0) continue;
    if (!tree.is_node(member)) return "";
    const string_view op = tree.model()[tree.model().op(NodeOf(member)).name];
    const auto found = std::ranges::find_if(ops, [&](const auto& counted) { return counted.first == op; });
    ++(found == ops.end() ? ops.emplace_back(op, 0) : *found).second;
  }
  std::ranges::stable_sort(ops, std::greater(), [](const auto& counted) { return counted.second; });
  std::vector<string_view> names;
  for (const auto& [op, count] : ops | std::views::take(kMostNamed)) names.push_back(op);
  return absl::StrCat(absl::StrJoin(names, ", "), ops.size() > kMostNamed ? "…" : "");
}

// "layer.3" for the module "3" of "encoder.layer". Some exporters do not record the list's name.
std::string NumberedLabel(string_view scope, string_view number) {
  const string_view list = scope.substr(scope.find_last_of("/.") + 1);
  const bool is_named = !std::ranges::all_of(list, absl::ascii_isdigit);
  return is_named ? absl::StrCat(list, ".", number) : absl::StrCat("block ", number);
}

bool IsInsideCharacter(char byte) { return (byte & 0xC0) == 0x80; }

}  // namespace

string_view NameOf(const Hierarchy& tree, MemberId member) {
  const Model& model = tree.model();
  if (tree.is_node(member)) return model[model[NodeOf(member)].name];
  if (!tree.is_group(member)) return model[model[tree.port(member).value].name];
  const Hierarchy::Group& group = tree.group(member);
  return group.kind == MemberKind::kGraph || group.kind == MemberKind::kModel ? model[model[group.graph].name]
                                                                              : group.path;
}

std::string LabelOf(const Hierarchy& tree, MemberId member, MemberId within) {
  const string_view scope = within != kNoMember && tree.is_group(within) ? tree.group(within).path : "";
  switch (tree.kind(member)) {
    case MemberKind::kNode:
      return std::string(Relative(tree.ShortName(NodeOf(member)), scope));
    case MemberKind::kScope: {
      const string_view label = Relative(NameOf(tree, member), scope);
      return tree.is_outline() && std::ranges::all_of(label, absl::ascii_isdigit) ? NumberedLabel(scope, label)
                                                                                  : std::string(label);
    }
    case MemberKind::kRange:
      if (std::string ops = tree.is_outline() ? OpsOfRange(tree, member) : ""; !ops.empty()) return ops;
      return absl::StrCat(EndOfRange(tree, member, member, false), " – ", EndOfRange(tree, member, member, true));
    case MemberKind::kModel:
    case MemberKind::kGraph:
      return GraphText(tree.model(), tree.GraphOf(member));
    default: {  // A subgraph's ports tend to repeat its whole name.
      const string_view name = NameOf(tree, member);
      return std::string(tree.GraphOf(member) == kMainGraph ? name : name.substr(name.rfind('/') + 1));
    }
  }
}

std::string LabelOf(const Hierarchy& tree, const View& view, const View::Box& box) {
  return LabelOf(tree, box.member, view.scope == kNoMember ? kNoMember : tree.parent(box.member));
}

ValueId ValueOf(const Hierarchy& tree, MemberId member) {
  if (tree.is_group(member)) return kNoValue;
  if (!tree.is_node(member)) return tree.port(member).value;
  const std::span<const ValueId> outputs = tree.model().outputs(NodeOf(member));
  return outputs.empty() ? kNoValue : outputs[0];
}

std::string Abridge(string_view text, size_t most) {
  constexpr string_view kEllipsis = "…";
  if (text.size() <= most) return std::string(text);
  size_t head = (most - kEllipsis.size()) / 2;
  size_t tail = text.size() - (most - kEllipsis.size() - head);
  while (head > 0 && IsInsideCharacter(text[head])) --head;
  while (tail < text.size() && IsInsideCharacter(text[tail])) ++tail;
  return absl::StrCat(text.substr(0, head), kEllipsis, text.substr(tail));
}

}  // namespace oplens
