#pragma once

#include "core/catalog/name_lookup.h"
#include "core/inference/infer_types.h"
#include "core/support/judge/judged_graph.h"

namespace oplens {

// A graph after some rewrites. Values, ops and graphs keep their ids; nodes do not.
struct Rewritten {
  // The node before these rewrites that this one stands for: the one that it continues, copies or is made for.
  NodeId Anchor(NodeId node) const { return copy ? anchors[Index(node)] : node; }

  JudgedGraph graph;
  // Null if nothing changed. Otherwise `graph.model`, whose sources are the file's nodes, with their indices as ids.
  std::shared_ptr<const Model> copy;
  std::vector<NodeId> anchors;
  // The gaps of a node that a rewrite may or may not make, and of one that a rewrite could not finish with.
  std::optional<StringId> tentative;
  std::optional<StringId> unfinished;
};

// What the judge has said of a node, for rewrites that are made after judging.
enum class NodeState : uint8_t { kTaken, kOnlyUnlisted, kRefused };

// Applies rewrites to a graph, one after the other. The model is copied when the first of them changes something.
// Throws StatusError when interrupted.
class Rewriter {
 public:
  using StateOf = std::function<NodeState(NodeId)>;

  // `state_of` takes the nodes of `input`. With `has_origins`, these already point at the file's nodes.
  Rewriter(const JudgedGraph& input, bool has_origins, StateOf state_of, WorkMeter& meter, const Interrupt& interrupt);

  // The graph as of the last Rebuild. The first Rebuild moves it to another Model.
  const JudgedGraph& graph() const { return result_.graph; }
  const Model& model() const { return *graph().model; }
  WorkMeter& meter() { return meter_; }
  // The node of the input that this one stands for.
  NodeId Anchor(NodeId node) const { return builder_ ? result_.anchors[Index(node)] : node; }
  NodeState StateOfNode(NodeId node) const { return state_of_(Anchor(node)); }

  // The nodes that a rewrite applies to, as a flag for each node; empty if there are none.
  std::vector<bool> Select(const Selector& selector, NodeState worst_allowed = NodeState::kTaken);

  // Makes the next version of the graph. `visit` gets each node in turn, and keeps it, adds others in its place, or
  // does neither to drop it. Meanwhile, `model()` has the old nodes, and adding to it may move any of its arrays.
  void Rebuild(absl::FunctionRef<void(NodeId)> visit);

  // The rest is for use within Rebuild.
  ModelBuilder& builder() { return *builder_; }
  void Keep(NodeId node);
  void Keep(NodeId node, const Node& changed);
  // A new node, made for `anchor`. It may go into a graph that this Rebuild has added.
  void Add(const Node& node, NodeId anchor);
  // A node like `node` that says why it is still there, which makes its verdict unknown.
  Node Unfinished(Node node);
  // One that the runtime may not make at all, so that failing a rule makes its verdict only unknown.
  Node Tentative(Node node);
  // All that read `from` will read `to`.
  void Redirect(ValueId from, ValueId to);
  // A value like this one, but not constant, and with no producer yet.
  ValueId AddValueLike(ValueId value);
  // This type with other elements. An unknown type stays so.
  TypeId WithElement(TypeId type, ElementType element);
  // The op of this qualified name, in the opset that the model imports.
  OpId OpNamed(const std::string& name);
  // Their values are facts of `node`.
  std::vector<Attribute> MakeAttributes(NodeId node, const NewAttributes& attributes);

  // Infers all types anew.
  void InferTypes();
  // The elements of the flagged nodes' results, where they are small and follow from constants and shapes.
  KnownValues Compute(const std::vector<bool>& nodes);

  Rewritten Finish() &&;

 private:
  struct NodeList {
    Pool<Node> nodes;  // Empty for as long as nodes are only kept or dropped, which needs no copy.
    std::vector<NodeId> former;
    std::vector<NodeId> anchors;
  };

  void CopyModel();
  void Append(const Node& node, NodeId former, NodeId anchor);
  void ApplyRedirects();
  ValueId Redirected(ValueId value);
  void NoteChange();

  Rewritten result_;
  bool has_origins_;
  StateOf state_of_;
  WorkMeter& meter_;
  const Interrupt& interrupt_;
  std::optional<ModelBuilder> builder_;
  absl::flat_hash_map<std::string, OpId> new_ops_;

  uint32_t old_graph_count_ = 0;
  NodeList next_;
  std::vector<std::pair<Node, NodeId>> in_new_graphs_;
  std::vector<ValueId> redirects_;
};

// An attribute with the items that a fact found.
Attribute MakeAttribute(ModelBuilder& builder, string_view name, const Reading& reading);

}  // namespace oplens
