#include "core/ir/model.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "core/ir/topology.h"

namespace oplens {

struct Model::NameIndex {
  explicit NameIndex(const Model& model) : first(model.node_count()), shared(model.node_count()) {
    for (const NodeId node : model.nodes()) {
      const string_view name = model[model[node].name];
      const NodeId holder = first.FindOrAdd(
          first.Hash(name), [&](NodeId other) { return model[model[other].name] == name; }, [&] { return node; });
      if (holder != node) shared[Index(holder)] = true;
    }
  }

  HashIndex<NodeId> first;   // The first node of each name.
  std::vector<bool> shared;  // Whether a later node has that node's name too.
};

Model::Model(const Dialect& dialect) : dialect_(&dialect) {}
Model::~Model() = default;

const Attribute* Model::FindAttribute(NodeId node, string_view name_or_alias) const {
  const Op& node_op = op(node);
  const auto find = [&](string_view name) -> const Attribute* {
    for (const Slice<Attribute> run : {(*this)[node].attributes, node_op.defaults}) {
      for (const Attribute& attribute : attributes_[run]) {
        if (strings_[attribute.name] == name) return &attribute;
      }
    }
    return nullptr;
  };
  if (const Attribute* found = find(name_or_alias)) return found;
  const AttributeSchema* declared = node_op.schema ? node_op.schema->FindAttribute(name_or_alias) : nullptr;
  return declared && !declared->alias.empty() ? find(declared->name) : nullptr;
}

std::span<const ValueId> Model::intermediates(NodeId node) const {
  const auto found = std::ranges::equal_range(intermediates_.all(), node, {}, &Intermediates::node);
  return found.empty() ? std::span<const ValueId>() : operands_[found.front().values];
}

const Topology& Model::topology() const {
  std::call_once(topology_.once, [&] { topology_.value = std::make_shared<Topology>(*this); });
  return *topology_.value;
}

std::string Model::Address(NodeId node) const { return absl::StrCat(Index((*this)[node].graph), ":", position(node)); }

absl::StatusOr<NodeId> Model::FindNode(string_view address_or_name) const {
  const string_view text = address_or_name;
  if (text.empty()) return absl::InvalidArgumentError("name a node, or give its address as GRAPH:INDEX");
  const size_t colon = text.find(':');
  uint32_t graph = 0;
  uint32_t index = 0;
  const bool is_address = colon != string_view::npos && absl::SimpleAtoi(text.substr(0, colon), &graph) &&
                          absl::SimpleAtoi(text.substr(colon + 1), &index);
  if (is_address && graph < graph_count() && index < graphs_[graph].nodes.count) {
    return NodeId{graphs_[graph].nodes.first + index};
  }

  std::call_once(names_.once, [&] { names_.value = std::make_shared<NameIndex>(*this); });
  const auto has_name = [&](NodeId node) { return strings_[(*this)[node].name] == text; };
  if (const std::optional<NodeId> found = names_.value->first.Find(names_.value->first.Hash(text), has_name)) {
    if (!names_.value->shared[Index(*found)]) return *found;
    constexpr size_t kMostListed = 8;
    std::vector<std::string> addresses;
    for (const NodeId node : nodes()) {
      if (!has_name(node)) continue;
      addresses.push_back(addresses.size() < kMostListed ? Address(node) : "...");
      if (addresses.size() > kMostListed) break;
    }
    return absl::InvalidArgumentError(
        absl::StrCat("several nodes are named \"", text, "\"; use an address: ", absl::StrJoin(addresses, ", ")));
  }

  if (is_address && graph >= graph_count()) {
    return absl::NotFoundError(absl::StrCat("no node ", text, ": the last graph is ", graph_count() - 1));
  }
  if (is_address) {
    return absl::NotFoundError(
        absl::StrCat("no node ", text, ": graph ", graph, " has ", graphs_[graph].nodes.count, " nodes"));
  }
  if (absl::SimpleAtoi(text, &index) && index < graphs_[0].nodes.count) {
    return absl::NotFoundError(absl::StrCat("no node \"", text, "\"; did you mean \"0:", index, "\"?"));
  }
  std::vector<string_view> names;
  for (const Node& node : nodes_.all()) names.push_back(strings_[node.name]);
  return absl::NotFoundError(absl::StrCat("no node \"", text, "\"", DidYouMean(text, names)));
}

size_t Model::bytes() const {
  return sizeof(Model) + origins_.bytes() + strings_.bytes() + graphs_.bytes() + nodes_.bytes() + values_.bytes() +
         ops_.bytes() + types_.bytes() + constants_.bytes() + quantizations_.bytes() +
         sparsities_.size() * sizeof(Sparsity) + operands_.bytes() + control_inputs_.bytes() + intermediates_.bytes() +
         lacking_options_.bytes() + attributes_.bytes() + dims_.bytes() + floats_.bytes() + words_.bytes() +
         bytes_.bytes();
}

}  // namespace oplens
