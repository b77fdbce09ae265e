#pragma once

#include <bitset>

#include "core/catalog/name_lookup.h"
#include "core/origins/node_origins.h"

namespace re2 {
class RE2;
}

namespace oplens {

// A node must pass every field that is set, and any one entry of a list.
struct NodeQuery {
  std::vector<std::string> ops;
  std::vector<std::string> classes;
  std::string name_pattern;
  std::string scope;
  std::vector<std::string> element_types;
  std::string origin;
  std::string graph;
};

// A query, prepared for one model.
class NodeFilter {
 public:
  // A name that could never match, such as a misspelt op, is an error with a suggestion rather than an empty answer.
  static absl::StatusOr<NodeFilter> Make(const Model& model, NodeQuery query);

  bool Matches(NodeId node) const;
  // For a virtual node, which has no op, class or origin.
  bool Matches(GraphId graph, ValueId value) const;

 private:
  NodeFilter(const Model& model, NodeQuery query) : model_(model), query_(std::move(query)) {}

  absl::Status SelectOps();
  absl::Status SelectElementTypes();
  bool MatchesPlace(GraphId graph, string_view name) const;
  bool HasWantedType(ValueId value) const;

  const Model& model_;
  NodeQuery query_;
  std::vector<bool> wanted_ops_;
  std::bitset<std::size(kElementTypes)> wanted_types_;
  std::optional<GraphId> graph_;
  std::shared_ptr<const re2::RE2> name_pattern_;
  std::optional<OriginMatcher> scope_;
  std::optional<OriginMatcher> origin_;
};

// Takes a graph's number or name.
absl::StatusOr<GraphId> FindGraph(const Model& model, string_view number_or_name);

}  // namespace oplens
