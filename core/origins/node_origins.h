#pragma once

#include <vector>

#include "core/ir/model.h"

// Where nodes came from, as far as one file tells.
namespace oplens {

// Strongest first. The last two need the file that the model was made from.
enum class Evidence : uint8_t { kRecorded, kName, kWeights, kStructure };

// Its texts are views into the model.
struct NodeOrigin {
  string_view name;
  Evidence evidence = Evidence::kName;
  std::optional<uint32_t> id;
  string_view module;
  string_view module_class;
  string_view file;
  uint32_t line = 0;
};

// What the converter puts between the names of the ops that it fused; empty if it does not join them.
string_view FusedNameSeparator(const Model& model);

// The origins that the file records. If it records none, the node is its own source, or, where the converter named it
// after the ops that it fused, those are.
std::vector<NodeOrigin> OriginsOf(const Model& model, NodeId node);

// Whether `path` is `scope` or lies under it, as "a/b/c" and "a.b.c" do under "a/b" and "a.b". Outer slashes are
// ignored.
bool IsInScope(string_view path, string_view scope);
string_view WithoutOuterSlashes(string_view path);
// Every scope that `path` is in, without outer slashes.
std::vector<string_view> ScopesOf(string_view path);

// Tells the nodes that came from one source op, or from any in one layer.
class OriginMatcher {
 public:
  OriginMatcher(const Model& model, string_view source);

  bool Matches(NodeId node) const;
  // NOT_FOUND, with a suggestion, unless the file names such a source somewhere, used or not.
  absl::Status CheckKnown() const;

 private:
  bool IsWanted(const Source& source) const;

  const Model& model_;
  std::string source_;
  string_view separator_;
  std::vector<bool> holding_;
};

}  // namespace oplens
