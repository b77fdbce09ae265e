#pragma once

#include "core/readers/tensorflow/linker.h"
#include "core/readers/tensorflow/op_table.h"
#include "core/readers/tensorflow/origins.h"

namespace oplens::tensorflow {

// Reads the nodes of one GraphDef and of its functions, and gives their results names and types.
class NodeReader {
 public:
  // `version` is that of the GraphDef's producer.
  NodeReader(Context& context, OpTable& ops, OriginReader& origins, int64_t version);

  // Adds the NodeDefs in `field` of `owner` to `graph`, and links them. `function` is empty outside functions.
  void ReadAll(const ProtoReader& owner, uint32_t field, GraphId graph, string_view function, Linker& linker);

 private:
  // What a NodeDef holds besides the lists below.
  struct Head {
    string_view name;
    string_view op;
    string_view device;
    ByteRange origins;
  };

  void Read(const ProtoReader& node_def, GraphId graph, string_view function, Linker& linker);
  Head ReadFields(ProtoReader node_def);
  void ReadAttributes(const Head& head, const OpInfo& op);
  const Attribute* FindAttribute(const OpInfo& op, StringId name, AttributeKind kind);
  // Fills `types_`. False if the node may have more outputs than that.
  bool FindOutputTypes(const OpInfo& op);
  void AddShapes(const OpInfo& op, bool may_add_outputs);
  TypeId Refine(TypeId type, TypeId shape);
  Slice<ValueId> AddOutputs(const Node& node, const OpInfo& op);

  Context& context_;
  OpTable& ops_;
  OriginReader& origins_;
  const int64_t version_;
  AttributeReader attribute_reader_;
  const StringId output_shapes_;

  // Of the node being read; members only so that their memory is reused.
  std::vector<string_view> inputs_;
  std::vector<string_view> controls_;
  std::vector<ByteRange> attribute_entries_;
  std::vector<Attribute> attributes_;
  std::vector<TypeId> types_;
  std::vector<ValueId> operands_;
};

}  // namespace oplens::tensorflow
