#pragma once

#include "core/base/interrupt.h"
#include "core/ir/model.h"

namespace oplens {

// docs/limits.md states these.
struct ModelLimits {
  uint32_t nodes = 20'000'000;
  uint32_t nesting = 64;  // Of graphs, types and attribute values.
  uint32_t rank = 1024;
  // A file can refer to the same bytes any number of times, or claim a count, so what it may grow to in memory is
  // tied to its size.
  uint64_t bytes = uint64_t{4} << 30;
  uint64_t bytes_for_any_file = 32 << 20;
  uint64_t bytes_per_file_byte = 64;
};

// The only writer of a Model. Its methods throw StatusError past a limit or when interrupted. Every addition may move
// the model's arrays, so references and views into `model()` are good only until the next one.
class ModelBuilder {
 public:
  explicit ModelBuilder(const Dialect& dialect, std::unique_ptr<FileSet> files = nullptr, ModelLimits limits = {},
                        Interrupt interrupt = NeverInterrupt);
  // Starts from a copy of `original`, with the same ids. The original must outlive the result.
  ModelBuilder(const Model& original, Interrupt interrupt);

  // The model so far. Its topology may be asked for only once all nodes and edges are in place.
  const Model& model() const { return *model_; }
  const ModelLimits& limits() const { return limits_; }
  Metadata& metadata() { return model_->metadata_; }
  OriginTable& origins() { return model_->origins_; }
  FileSet& files() { return *files_; }

  // See StringPool.
  StringId AddString(string_view text) { return Spend(text.size()), model_->strings_.Add(text); }
  StringId Intern(string_view text) { return Spend(1 + text.size() / 16), model_->strings_.Intern(text); }

  // A tensor of unknown rank, a tensor with these dimensions, and any type (whose `dims` are ignored).
  TypeId TensorType(ElementType element) { return InternType({.element = element}, {}); }
  TypeId TensorType(ElementType element, std::span<const Dim> dims) {
    return InternType({.element = element, .has_rank = true}, dims);
  }
  TypeId InternType(Type type, std::span<const Dim> dims);
  // Reads what TypeText writes.
  std::optional<TypeId> ParseType(string_view text);

  // Readers keep their own map from the file's op names or codes, and add each op once.
  OpId AddOp(Op op);
  // Keeps a schema that the file itself defines, such as a function's.
  const OpSchema* AddSchema(OpSchema schema) { return &model_->file_schemas_.emplace_back(std::move(schema)); }

  GraphId AddGraph(const Graph& graph) { return GraphId{Add(model_->graphs_, graph)}; }
  ValueId AddValue(const Value& value) { return ValueId{Add(model_->values_, value)}; }
  // Nodes must be added graph by graph, in the order of the graphs' ids. Makes the node its outputs' producer.
  NodeId AddNode(const Node& node);
  // Of the node that was added last. Each must be a value that exists, or kNoValue.
  void AddIntermediates(std::span<const ValueId> values) {
    Add(model_->intermediates_, {NodeId{model().node_count() - 1}, AddOperands(values)});
  }
  // Of the node that was added last.
  void NoteLackOfOptions() { Add(model_->lacking_options_, NodeId{model().node_count() - 1}); }
  // Puts these in the place of all nodes. `former` has, for each, the old node that it continues or kNoNode; the old
  // node's intermediates and control edges go over to it. A graph whose parent is gone stands on its own.
  // Without `nodes`, those of `former` stay as they are, which must then ascend.
  void ReplaceNodes(Pool<Node> nodes, std::span<const NodeId> former);
  ConstantId AddConstant(const Constant& constant) { return ConstantId{Add(model_->constants_, constant)}; }
  QuantizationId AddQuantization(const Quantization& item) { return QuantizationId{Add(model_->quantizations_, item)}; }
  SparsityId AddSparsity(Sparsity sparsity);
  void NoteFault(Fault fault) {
    Spend(sizeof fault + fault.message.size());
    model_->faults_.push_back(std::move(fault));
  }

  Slice<ValueId> AddOperands(std::span<const ValueId> items) { return AddAll(model_->operands_, items); }
  Slice<NodeId> AddControlInputs(std::span<const NodeId> items) { return AddAll(model_->control_inputs_, items); }
  Slice<Attribute> AddAttributes(std::span<const Attribute> items) { return AddAll(model_->attributes_, items); }
  Slice<float> AddFloats(std::span<const float> items) { return AddAll(model_->floats_, items); }
  Slice<int64_t> AddIntegers(std::span<const int64_t> items) { return AddAll(model_->words_, items); }
  // For a constant whose file is kInModel.
  ByteRange AddBytes(std::span<const char> bytes);
  Attribute ListAttribute(StringId name, AttributeKind kind, std::span<const Word> items) {
    return {name, kind, true, std::bit_cast<Word>(AddIntegers(items))};
  }

  // For what a reader learns late: forward references, inferred types, origins.
  Graph& operator[](GraphId id) { return model_->graphs_[Index(id)]; }
  Node& operator[](NodeId id) { return model_->nodes_[Index(id)]; }
  Value& operator[](ValueId id) { return model_->values_[Index(id)]; }
  Op& operator[](OpId id) { return model_->ops_[Index(id)]; }
  Constant& operator[](ConstantId id) { return model_->constants_[Index(id)]; }
  std::span<ValueId> operator[](Slice<ValueId> run) { return model_->operands_[run]; }
  std::span<Attribute> operator[](Slice<Attribute> run) { return model_->attributes_[run]; }

  // Counts memory or work that a reader spends outside the model against the same limit.
  void Spend(uint64_t bytes) {
    if (bytes >= until_check_) return CheckSpending(bytes);
    until_check_ -= bytes;
  }

  // Checks the indices that a file can influence, so that no query has to.
  absl::StatusOr<std::shared_ptr<const Model>> Finish() &&;

 private:
  template <typename T>
  uint32_t Add(Pool<T>& pool, const T& item) {
    return Spend(sizeof(T)), pool.Add(item);
  }
  template <typename T>
  Slice<T> AddAll(Pool<T>& pool, std::span<const T> items) {
    return Spend(items.size_bytes()), pool.AddAll(items);
  }

  void LinkNode(NodeId id);
  void CheckSpending(uint64_t bytes);
  Slice<Attribute> AddDefaults(const OpSchema& schema);

  std::unique_ptr<Model> model_;
  FileSet* files_;
  ModelLimits limits_;
  Interrupt interrupt_;
  uint64_t allowance_;
  uint64_t spent_ = 0;  // As if `until_check_` were already used up.
  uint64_t until_check_ = 0;
  HashIndex<TypeId> types_;
};

}  // namespace oplens
