#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "core/readers/pt2/tensors.h"

namespace oplens::pt2 {

// Reads the graphs of one exported program: its own, then those that its nodes run.
class GraphReader {
 public:
  GraphReader(ModelBuilder& builder, Weights& weights) : builder_(builder), weights_(weights) {}

  // `module` is the schema's GraphModule. Adds a signature of this name.
  void ReadProgram(const Json& module, string_view name);

 private:
  struct Waiting {
    GraphId id;
    const Json* graph;
    uint32_t depth;
  };
  // What a node's arguments become.
  struct Call {
    std::vector<std::vector<ValueId>> operands;  // By operand of the schema, and then those that it does not name.
    std::vector<Attribute> attributes;
    std::vector<NodeId> size_producers;
    std::string gap;
  };

  GraphId Declare(const Json& graph, string_view name, GraphKind kind, uint32_t depth);
  void Enter(const Waiting& graph);
  void ReadPorts(const Json& signature, Signature& entry);
  void ReadNodes();
  void ReadNode(const Json& node);
  OpId FindOp(string_view target);
  OriginId ReadOrigin(const Json& metadata, StringId name);

  ValueId Define(string_view name);
  ValueId Use(string_view name) const;
  // Appends the values that an argument names, or defines them. False if it is not a value or a list of values.
  bool AppendValues(const Json& argument, bool defines, std::vector<ValueId>& values);

  // These are in arguments.cc.
  void ReadArguments(const Json& arguments, const OpSchema* schema, Call& call);
  bool AppendOperands(const Json& argument, std::vector<ValueId>& values);
  ValueId AddScalar(const Choice& literal);
  void AddAttribute(string_view name, const Choice& argument, Call& call);
  Attribute ReadSymbolic(StringId name, const Json& argument, Call& call);

  ModelBuilder& builder_;
  Weights& weights_;
  std::deque<Waiting> waiting_;
  absl::flat_hash_map<string_view, OpId> ops_;

  // Of the graph being read.
  Waiting current_{};
  absl::flat_hash_map<string_view, ValueId> values_;
  absl::flat_hash_map<std::string, ValueId> scalars_;
};

}  // namespace oplens::pt2
