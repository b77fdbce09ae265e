#pragma once

#include <deque>
#include <memory>
#include <mutex>

#include "core/catalog/catalog.h"
#include "core/ir/origin_table.h"
#include "core/ir/records.h"
#include "core/ir/string_pool.h"

namespace oplens {

class Topology;

// A model in any format. Immutable once ModelBuilder has finished it, and so shared between threads without locks.
// `model[id]` gives the record of any id, and `model[slice]` the items of any slice.
class Model {
 public:
  ~Model();

  // How the file is encoded. The dialect says which ops it has, and several formats may share one.
  string_view format() const { return metadata_.format.empty() ? dialect_->name() : metadata_.format; }
  const Dialect& dialect() const { return *dialect_; }
  const Dialect& dialect(const Op& op) const { return op.dialect ? *op.dialect : *dialect_; }
  const Metadata& metadata() const { return metadata_; }
  const OriginTable& origins() const { return origins_; }
  // Those that only reading the file could show. `Validate` gives all.
  std::span<const Fault> noted_faults() const { return faults_; }
  // Null for a model that was not read from a file.
  const FileSet* files() const { return files_.get(); }

  const Graph& operator[](GraphId id) const { return graphs_[Index(id)]; }
  const Node& operator[](NodeId id) const { return nodes_[Index(id)]; }
  const Value& operator[](ValueId id) const { return values_[Index(id)]; }
  const Op& operator[](OpId id) const { return ops_[Index(id)]; }
  const Type& operator[](TypeId id) const { return types_[Index(id)]; }
  const Constant& operator[](ConstantId id) const { return constants_[Index(id)]; }
  const Quantization& operator[](QuantizationId id) const { return quantizations_[Index(id)]; }
  const Sparsity& operator[](SparsityId id) const { return sparsities_[Index(id)]; }
  string_view operator[](StringId id) const { return strings_[id]; }

  std::span<const ValueId> operator[](Slice<ValueId> run) const { return operands_[run]; }
  std::span<const NodeId> operator[](Slice<NodeId> run) const { return control_inputs_[run]; }
  std::span<const Attribute> operator[](Slice<Attribute> run) const { return attributes_[run]; }
  std::span<const Dim> operator[](Slice<Dim> run) const { return dims_[run]; }
  std::span<const float> operator[](Slice<float> run) const { return floats_[run]; }
  std::span<const int64_t> operator[](Slice<int64_t> run) const { return words_[run]; }

  uint32_t graph_count() const { return graphs_.size(); }
  uint32_t node_count() const { return nodes_.size(); }
  uint32_t value_count() const { return values_.size(); }
  uint32_t op_count() const { return ops_.size(); }
  uint32_t type_count() const { return types_.size(); }
  uint32_t constant_count() const { return constants_.size(); }

  auto graphs() const { return IdRange<GraphId>(0, graph_count()); }
  auto values() const { return IdRange<ValueId>(0, value_count()); }
  auto ops() const { return IdRange<OpId>(0, op_count()); }
  // Graph by graph, each in file order.
  auto nodes() const { return IdRange<NodeId>(0, node_count()); }
  auto nodes(GraphId graph) const {
    const Slice<Node> run = (*this)[graph].nodes;
    return IdRange<NodeId>(run.first, run.first + run.count);
  }

  const Op& op(NodeId node) const { return (*this)[(*this)[node].op]; }
  std::span<const ValueId> inputs(NodeId node) const { return (*this)[(*this)[node].inputs]; }
  std::span<const ValueId> outputs(NodeId node) const { return (*this)[(*this)[node].outputs]; }
  // Tensors that hold the scales of steps inside the node, as in a quantized LSTM. They are no part of the data flow.
  std::span<const ValueId> intermediates(NodeId node) const;
  // Whether the file lacks the record that holds the node's options, so that its attributes are all defaults.
  bool lacks_options(NodeId node) const { return std::ranges::binary_search(lacking_options_.all(), node); }
  const Type& type(ValueId value) const { return (*this)[(*this)[value].type]; }
  // The node's position in its graph.
  uint32_t position(NodeId node) const { return Index(node) - (*this)[(*this)[node].graph].nodes.first; }

  // The view may point into `attribute` itself.
  std::span<const Word> items(const Attribute& attribute) const {
    return attribute.is_list ? words_[std::bit_cast<Slice<Word>>(attribute.word)] : std::span(&attribute.word, 1);
  }
  // The node's own attribute, or else the op's default; null if there is neither.
  const Attribute* FindAttribute(NodeId node, string_view name_or_alias) const;

  // The bytes of a constant whose file is kInModel.
  std::span<const char> copied_bytes(ByteRange range) const { return bytes_.all().subspan(range.offset, range.size); }

  // Consumers and order. Computed on first use.
  const Topology& topology() const;

  // "GRAPH:INDEX".
  std::string Address(NodeId node) const;
  // Takes an address or a name. The error for a name that no node has suggests one; for a name that several share it
  // lists their addresses.
  absl::StatusOr<NodeId> FindNode(string_view address_or_name) const;

  // Memory held, not counting what is computed on first use.
  size_t bytes() const;

 private:
  friend class ModelBuilder;
  struct NameIndex;
  struct Intermediates {
    NodeId node;
    Slice<ValueId> values;
  };

  // Computed on first use. A copy starts without it, since it is made in order to be changed.
  template <typename T>
  struct Lazy {
    Lazy() = default;
    Lazy(const Lazy& /*other*/) {}

    std::once_flag once;
    std::shared_ptr<const T> value;
  };

  explicit Model(const Dialect& dialect);
  Model(const Model&) = default;

  const Dialect* dialect_;
  Metadata metadata_;
  OriginTable origins_;
  std::vector<Fault> faults_;
  std::shared_ptr<const FileSet> files_;
  std::deque<OpSchema> file_schemas_;

  StringPool strings_;
  Pool<Graph> graphs_;
  Pool<Node> nodes_;
  Pool<Value> values_;
  Pool<Op> ops_;
  Pool<Type> types_;
  Pool<Constant> constants_;
  Pool<Quantization> quantizations_;
  std::vector<Sparsity> sparsities_;
  Pool<ValueId> operands_;
  Pool<NodeId> control_inputs_;
  Pool<Intermediates> intermediates_;  // Of the few nodes that have any, in their order.
  Pool<NodeId> lacking_options_;
  Pool<Attribute> attributes_;
  Pool<Dim> dims_;
  Pool<float> floats_;
  Pool<Word> words_;
  Pool<char> bytes_;

  mutable Lazy<Topology> topology_;
  mutable Lazy<NameIndex> names_;
};

}  // namespace oplens
