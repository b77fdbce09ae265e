#pragma once

#include <absl/container/node_hash_map.h>

#include <vector>

#include "core/ir/model.h"

// Where nodes came from, as far as one file tells.
namespace oplens {

// Strongest first. The last two need the file that the model was made from.
enum class Evidence : uint8_t { kRecorded, kName, kWeights, kStructure };

// Its texts are views into the model, or into the OriginFinder that gave it.
struct NodeOrigin {
  enum class Form : uint8_t {
    kRecorded,
    kScopedOp,     // "model/stem/Conv2D", or any name that is none of those below.
    kTorchScript,  // "/layer1/layer1.0/conv1/Conv"
    kWeights,      // The module whose parameter it reads, where the record names only a batch norm that was folded in.
    kModuleStack,  // Names a module, and no op in it: see module_names.h.
  };

  string_view name;
  Evidence evidence = Evidence::kName;
  std::optional<uint32_t> id;
  string_view module;
  string_view module_class;
  string_view file;
  uint32_t line = 0;
  Form form = Form::kRecorded;

  bool is_whole_module() const { return form == Form::kWeights || form == Form::kModuleStack; }
};

// What the converter puts between the names of the ops that it fused; empty if it does not join them.
string_view FusedNameSeparator(const Model& model);

bool HasRecordedModules(const Model& model);

// Whether the node is a convolution, a matrix product or the like: what other ops are fused into.
bool IsAnchor(const Model& model, NodeId node);

// Remembers the names that it has parsed, so use one for many nodes, and on one thread.
class OriginFinder {
 public:
  explicit OriginFinder(const Model& model) : model_(&model), separator_(FusedNameSeparator(model)) {}

  const Model& model() const { return *model_; }

  // The origins that the file records. If it records none, the node is its own source, or, where the converter named
  // it after the ops that it fused, those are. The one that does the node's work comes first, where the name tells.
  std::vector<NodeOrigin> Of(NodeId node);
  // All that the node's name lists, in that order, including modules that only shared a constant with it.
  std::vector<NodeOrigin> ListedIn(NodeId node);

 private:
  struct Module {
    std::string path;
    string_view module_class;
  };

  NodeOrigin Read(string_view name, bool may_be_stack);
  std::vector<NodeOrigin> ReadAll(string_view name);
  std::optional<NodeOrigin> OwnerOfWeights(NodeId node);
  void FindOwners();
  std::optional<NodeOrigin> OwnerOfFoldedNorm(NodeId node, const NodeOrigin& recorded) const;
  void DropConstantSharers(NodeId node, std::vector<NodeOrigin>& origins);
  void PutOwnerFirst(NodeId node, std::vector<NodeOrigin>& origins) const;

  const Model* model_;
  string_view separator_;
  absl::node_hash_map<string_view, Module> modules_;  // By stack, or by TorchScript scope.
  std::optional<absl::flat_hash_map<std::pair<GraphId, string_view>, NodeId>> owners_;  // By stack.
};

// Whether `path` is `scope` or lies under it, as "a/b/c" and "a.b.c" do under "a/b" and "a.b". Outer slashes are
// ignored.
bool IsInScope(string_view path, string_view scope);
string_view WithoutOuterSlashes(string_view path);
// Every scope that `path` is in, without outer slashes.
std::vector<string_view> ScopesOf(string_view path);

// Tells the nodes that came from one source op, or from any in one layer. If no path starts with the name, it is
// taken for the end of a layer's path, so that "stem" finds "model/stem/Conv2D".
class OriginMatcher {
 public:
  OriginMatcher(const Model& model, string_view source);

  bool Matches(NodeId node) const;
  // Whether its module alone makes it match.
  bool MatchesModule(NodeId node) const;
  // NOT_FOUND, with a suggestion, unless the file names such a source somewhere, used or not.
  absl::Status CheckKnown() const;

 private:
  bool IsWanted(string_view name, string_view module) const;
  bool IsWanted(const Source& source) const { return IsWanted(model_[source.name], model_[source.module]); }
  bool IsNamedAfterWanted(NodeId node) const;
  bool HasInferredOrigins(NodeId node) const;
  bool IsKnown() const;

  const Model& model_;
  std::string source_;
  mutable OriginFinder finder_;
  bool has_recorded_modules_;
  bool is_inner_layer_ = false;
  std::vector<bool> holding_;
};

}  // namespace oplens
