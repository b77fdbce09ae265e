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
  // What a NodeDef holds besides its inputs.
  struct Head {
    string_view name;
    string_view op;
    string_view device;
    ByteRange origins;
    ByteRange attributes;  // From the field of the first to the end of the last.
  };

  // What follows from a node's op and attributes.
  struct Traits {
    Slice<Attribute> attributes;
    std::vector<TypeId> types;  // Of its outputs.
    bool has_all_outputs = false;
    ConstantId constant = kNoConstant;
    StringId gap = kEmptyString;
    // What they were read from, if another node may share them.
    std::optional<std::pair<std::string, std::string>> device_and_attributes;
  };

  void Read(ByteRange node_def, GraphId graph, string_view function, Linker& linker);
  Head ReadFields(ByteRange node_def);
  const Traits& FindTraits(const Head& head, const OpInfo& op, GraphId graph);
  void ReadAttributes(const Head& head, const OpInfo& op);
  const Attribute* FindAttribute(const OpInfo& op, StringId name, AttributeKind kind);
  // Fills `types_`. False if the node may have more outputs than that.
  bool FindOutputTypes(const OpInfo& op);
  void AddShapes(const OpInfo& op, bool may_add_outputs);
  TypeId Refine(TypeId type, TypeId shape);
  Slice<ValueId> AddOutputs(const Node& node, const OpInfo& op, const Traits& traits);

  Context& context_;
  OpTable& ops_;
  OriginReader& origins_;
  const int64_t version_;
  AttributeReader attribute_reader_;
  const StringId output_shapes_;
  // Of the latest node of each op in the graph being read. The next one usually repeats its attributes byte for byte.
  absl::flat_hash_map<OpId, Traits> latest_;

  // Of the node being read; members only so that their memory is reused.
  std::vector<string_view> inputs_;
  std::vector<string_view> controls_;
  std::vector<Attribute> attributes_;
  std::vector<TypeId> types_;
  std::vector<ValueId> operands_;
};

}  // namespace oplens::tensorflow
