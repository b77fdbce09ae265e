#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>

#include <deque>

#include "core/readers/tensorflow/context.h"

namespace oplens::tensorflow {

// "node" for port 0, and otherwise "node:port".
StringId OutputName(ModelBuilder& builder, StringId node_name, uint64_t port);

// Connects the nodes of one graph or function, which name their inputs and may come in any order.
class Linker {
 public:
  Linker(Context& context, GraphId graph, size_t node_count);

  void AddArgument(string_view name, ValueId value) { arguments_.emplace(name, value); }
  // `inputs` are the data inputs, one for each of the node's operands.
  void AddNode(NodeId node, string_view name, std::span<const string_view> inputs);
  void AddControlInput(NodeId node, string_view name) { controls_.emplace_back(node, Keep(name)); }
  // Whether the texts that were given to AddNode are still needed.
  bool holds_views() const { return !batch_names_.empty(); }
  // For a node whose number of outputs is unknown: it gets those that are used.
  void LeaveOpen(NodeId node);

  // Call these in this order, once all nodes are added.
  void LinkInputs();
  // For references from outside the nodes. One to nothing gets a warning, and a value without a producer.
  ValueId Resolve(string_view text);
  void Finish();

 private:
  // "node" or "node:port"; in a function also "node:output" and "node:output:index".
  struct Reference {
    string_view text;
    string_view node;
    string_view output;
    uint32_t index = 0;
    uint32_t hash = 0;
  };
  struct Name {
    NodeId node;  // Once the batch is linked, the first of that name.
    string_view text;
    uint32_t hash;
  };
  struct Input {
    Reference reference;
    NodeId consumer;
    uint32_t position;
    const Name* neighbour = nullptr;  // In the same batch. If it is the node that is meant, no hash is made.
  };

  string_view Keep(string_view text) { return kept_.emplace_back(text); }
  Reference Split(string_view text) const;
  Reference Parse(string_view text) const;  // The same, with a hash.
  void LinkBatch();
  void LinkControlInputs();
  void Connect(const Input& input, ValueId value);
  std::optional<NodeId> FindNode(string_view name, uint32_t hash) const;
  ValueId FindValue(const Reference& reference, const Name* neighbour = nullptr) const;
  ValueId FindNamedOutput(NodeId node, const Reference& reference) const;
  ValueId FindOrAddValue(const Reference& reference);
  ValueId AddOutput(NodeId node, std::vector<ValueId>& outputs, const Reference& reference);
  ValueId Missing(string_view text);
  void NoteGap(NodeId node, string_view missing);

  Context& context_;
  const GraphId graph_;
  const bool in_function_;
  HashIndex<NodeId> nodes_;
  absl::flat_hash_map<string_view, ValueId> arguments_;
  // Names wait here while their slots of `nodes_` are fetched into the cache.
  std::vector<Name> batch_names_;
  std::vector<Input> batch_inputs_;
  std::deque<std::string> kept_;  // The texts of what has to wait for the last node.
  std::vector<Input> postponed_;
  std::vector<std::pair<NodeId, string_view>> controls_;
  absl::btree_map<NodeId, std::vector<ValueId>> open_outputs_;
  absl::flat_hash_map<string_view, ValueId> named_outputs_;  // Of open nodes.
  absl::flat_hash_map<string_view, ValueId> missing_;
};

}  // namespace oplens::tensorflow
