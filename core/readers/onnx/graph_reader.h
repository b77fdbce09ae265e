#pragma once

#include <deque>

#include "core/readers/onnx/attribute_reader.h"
#include "core/readers/onnx/op_table.h"
#include "core/readers/onnx/scope.h"
#include "core/readers/onnx/torch_origins.h"

namespace oplens::onnx {

// Reads a model's graphs and functions. Each is first declared, which gives it its id, and then read in the order of
// the ids. Nested graphs join the end of that queue, so their depth costs no stack.
class GraphReader {
 public:
  GraphReader(ModelBuilder& builder, Opsets& model_opsets);

  void DeclareMainGraph(ProtoReader message);
  void DeclareFunction(ProtoReader message);
  void ReadAll();

 private:
  struct Declared {
    ProtoReader message;
    Opsets* opsets;
    bool is_function = false;  // The message is a FunctionProto rather than a GraphProto.
    const Scope* outer = nullptr;
    uint32_t depth = 0;
  };
  // A graph's input or output, or the type of one of its values.
  struct Port {
    std::string name;
    TypeId type = kUnknownType;
    bool states_type = false;  // Even one that the catalog lacks.
  };
  struct Ports {
    std::vector<Port> inputs;
    std::vector<Port> outputs;
    std::vector<ProtoReader> value_infos;
  };
  // A node's input that is looked up once the whole graph is known.
  struct Operand {
    Slice<char> name;  // In `unresolved_names_`.
    uint32_t hash;
    uint32_t position;
    NodeId node;
    ValueId before;  // The first value defined after the read.
  };

  GraphId Declare(const Graph& graph, const Declared& declared);
  GraphId DeclareNested(ProtoReader message);
  void ReadGraphField(const ProtoReader& part, Ports& ports);
  void ReadFunctionField(const ProtoReader& part, Ports& ports);
  Port ReadPort(ProtoReader message);
  void AddPort(std::vector<Port>& ports, Port port);
  void AddInitializer(const NamedConstant& tensor);
  void SetConstant(ValueId value, ConstantId constant);

  Slice<Attribute> SharedAttributes(OpId op);
  void ReadNode(ProtoReader message);
  Slice<ValueId> AddInputs();
  Slice<ValueId> AddOutputs();

  void ConnectInputs(std::span<const Port> inputs);
  void CheckInitializer(ValueId value, TypeId declared);
  void CheckListed(const Ports& ports);
  void ConnectOperands();
  void ConnectOutputs(std::span<const Port> outputs);
  ValueId DefineMissing(string_view name);
  void Record(ValueId value, TypeId type);

  ModelBuilder& builder_;
  // Graphs are read through an image that is recycled after each of their fields, since keeping the whole would take
  // as much memory as the model. So no view of a node or a port may be kept.
  FileImage window_;
  Opsets& model_opsets_;
  TensorReader tensors_;
  AttributeReader attributes_;
  OpTable ops_;
  TorchOrigins origins_;
  std::deque<Declared> declared_;  // By graph id.
  std::deque<Opsets> function_opsets_;
  std::deque<Scope> scopes_;

  // The graph being read.
  GraphId graph_ = kNoGraph;
  Opsets* opsets_ = nullptr;
  Scope* scope_ = nullptr;
  Pool<Operand> unresolved_;
  Pool<char> unresolved_names_;
  uint32_t resolved_ = 0;
  absl::flat_hash_map<std::string, ValueId> missing_;
  std::vector<Slice<Attribute>> last_attributes_;  // By op.

  // The node being read. Kept between nodes to spare allocations.
  std::vector<string_view> input_names_;
  std::vector<string_view> output_names_;
  std::vector<Attribute> node_attributes_;
  std::vector<ValueId> values_;
};

}  // namespace oplens::onnx
