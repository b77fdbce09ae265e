#pragma once

#include <bit>
#include <string>
#include <vector>

#include "core/base/file_set.h"
#include "core/catalog/element_type.h"
#include "core/catalog/op_schema.h"
#include "core/ir/ids.h"

namespace oplens {

class Dialect;

// A dimension: a number, a name, or unknown.
class Dim {
 public:
  constexpr Dim() = default;
  // Any negative size is unknown.
  static constexpr Dim Number(int64_t size) { return size < 0 ? Dim() : Dim(size); }
  // `name` must be interned, so that equal names are equal dimensions.
  static constexpr Dim Named(StringId name) { return Dim(-1 - int64_t{Index(name)}); }

  constexpr bool is_number() const { return code_ >= 0; }
  constexpr bool is_named() const { return code_ < -1; }
  constexpr bool is_unknown() const { return code_ == -1; }
  constexpr int64_t number() const { return code_; }
  constexpr StringId name() const { return StringId(-1 - code_); }

  constexpr bool operator==(const Dim&) const = default;
  template <typename State>
  friend State AbslHashValue(State state, Dim dim) {
    return State::combine(std::move(state), dim.code_);
  }

 private:
  constexpr explicit Dim(int64_t code) : code_(code) {}
  int64_t code_ = -1;
};

enum class TypeKind : uint8_t { kTensor, kSparseTensor, kSequence, kOptional, kMap };

// Interned: equal types have equal ids.
struct Type {
  TypeKind kind = TypeKind::kTensor;
  ElementType element = ElementType::kUnknown;  // Of a tensor, or of a map's keys.
  bool has_rank = false;
  Slice<Dim> dims;
  TypeId member = kUnknownType;  // What a sequence, optional or map holds.
};

enum class QuantizationKind : uint8_t {
  kAffine,     // One scale for the tensor, or one for each index along `axis`.
  kBlockwise,  // One scale for each block of `block_size` elements; the scales are a tensor of their own.
  kOther,      // A scheme known only by `description`.
};

struct Quantization {
  QuantizationKind kind = QuantizationKind::kAffine;
  int32_t axis = 0;
  int32_t block_size = 0;
  Slice<float> scales;
  Slice<int64_t> zero_points;
  ValueId scale_tensor = kNoValue;
  ValueId zero_point_tensor = kNoValue;
  StringId description = kEmptyString;
};

enum class Encoding : uint8_t {
  kRaw,      // Little-endian elements, row-major; those narrower than a byte are packed from the low bits up.
  kVarints,  // One protobuf varint for each element, or for each byte of packed ones. A float's varint is its bits.
  kOpaque,   // Strings, compressed data, or anything else that is not decoded.
};

// For the bytes of a constant that were copied into the model, having no single range in a file.
inline constexpr FileId kInModel{UINT32_MAX};

// Where a tensor's elements are stored. Opening a model does not read them.
struct Constant {
  ByteRange bytes;
  TypeId type = kUnknownType;
  FileId file = kMainFile;
  SparsityId sparsity = kNoSparsity;  // If set, `bytes` hold only the elements that it lists.
  Encoding encoding = Encoding::kRaw;
  bool repeats_last = false;      // Elements that are not stored equal the last that is, or zero if none is.
  bool is_appended = false;       // In the main file, but after the FlatBuffer that describes the model.
  uint16_t counted_elements = 0;  // Of varints or strings, if they are few and the reader counted them.

  bool is_in_side_file() const { return file != kMainFile && file != kInModel; }
};

// The positions of a sparse constant's stored elements: either `levels` or `indices`.
struct Sparsity {
  // One dimension in traversal order: dense, or compressed as the rows of a CSR matrix are.
  struct Level {
    int32_t dense_size = 0;
    ConstantId segments = kNoConstant;
    ConstantId indices = kNoConstant;
  };

  std::vector<int32_t> traversal_order;
  std::vector<int32_t> block_map;
  std::vector<Level> levels;
  ConstantId indices = kNoConstant;  // Flat positions [n], or coordinates [n, rank].
};

struct Value {
  StringId name = kEmptyString;
  TypeId type = kUnknownType;
  // The type with the sizes that a runtime starts with, in formats that store those beside a dynamic shape.
  TypeId initial_type = kUnknownType;
  GraphId graph = kMainGraph;
  NodeId producer = kNoNode;  // Set by ModelBuilder.
  // Set on weights, and on the result of a node that only yields a constant.
  ConstantId constant = kNoConstant;
  QuantizationId quantization = kNoQuantization;
  bool is_variable = false;  // State that the runtime keeps between runs.
};

// Each item of an attribute is one word, which `kind` says how to read.
using Word = int64_t;
inline Word ToWord(double number) { return std::bit_cast<Word>(number); }  // kFloat and kDouble.
inline double ToDouble(Word word) { return std::bit_cast<double>(word); }
template <typename Id>
  requires std::is_enum_v<Id>
Word ToWord(Id id) {  // StringId for kString, kReference and kJson; otherwise TypeId, ConstantId or GraphId.
  return Index(id);
}

struct Attribute {
  StringId name = kEmptyString;  // Interned.
  AttributeKind kind = AttributeKind::kInt;
  bool is_list = false;
  Word word = 0;  // The only item, or where a list's items are. Read it through Model::items.
};

// What nodes of one kind share.
struct Op {
  // Empty for a format's standard ops; "custom" for those that TFLite names by a custom code.
  StringId domain = kEmptyString;
  StringId name = kEmptyString;
  int32_t version = 0;               // ONNX: the opset of its domain. TFLite: the operator's version.
  const OpSchema* schema = nullptr;  // Null for an op that neither the catalog nor the file describes.
  GraphId body = kNoGraph;           // The function that it calls, if it is one of the model's own.
  StringId gap = kEmptyString;       // Why all such nodes are only partially known, if they are.
  Slice<Attribute> defaults;         // Set by ModelBuilder, from the schema.
  const Dialect* dialect = nullptr;  // Only for an op that is not of the model's, such as a backend's own.
};

struct Node {
  OpId op;
  StringId name = kEmptyString;
  GraphId graph = kMainGraph;
  OriginId origin = kNoOrigin;  // As the file records it.
  StringId gap = kEmptyString;  // Why this node is only partially known, if it is.
  // An omitted operand keeps its position as kNoValue. An input may be a value of an enclosing graph.
  Slice<ValueId> inputs;
  Slice<ValueId> outputs;
  Slice<Attribute> attributes;
  Slice<NodeId> control_inputs;
};

enum class GraphKind : uint8_t {
  kTopLevel,  // The main graph, or one that stands beside it.
  kNested,    // Belongs to one node's attribute, and may read the values around that node.
  kFunction,  // Called by name.
};

// Nodes are in file order, which need not be topological, and may form cycles.
struct Graph {
  StringId name = kEmptyString;
  GraphKind kind = GraphKind::kTopLevel;
  NodeId parent = kNoNode;  // Of a nested graph.
  Slice<Node> nodes;        // Set by ModelBuilder.
  Slice<ValueId> inputs;
  Slice<ValueId> outputs;
};

// A named way into the model.
struct Signature {
  struct Port {
    std::string name;
    ValueId value = kNoValue;
    TypeId type = kUnknownType;  // As the signature states it; unknown to use the value's.
  };

  std::string name;
  GraphId graph = kMainGraph;  // The graph or function that does its work.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

// Something wrong with a file by its format's own rules, whatever the runtime. Profiles say which kinds matter.
struct Fault {
  string_view kind;          // The name of one in fault_kinds.h, such as "recorded-type".
  NodeId node = kNoNode;     // The node at fault, or the first that reads `value`. Absent for the file as a whole.
  ValueId value = kNoValue;  // The tensor at fault, if it is one.
  std::string message;       // What was found, as a clause: `"y" is recorded as float16, but Cast gives float32`.
  uint32_t rounds = 0;       // How often a runtime must infer the changed graph again before it meets the fault.
};

// What a file says of itself.
struct Metadata {
  struct Opset {
    std::string domain;
    int64_t version = 0;
  };
  struct Property {
    std::string name;  // May repeat.
    std::string text;  // Empty for binary data.
    uint64_t size = 0;
  };
  struct Attachment {
    std::string name;
    uint64_t size = 0;
  };

  // What the model's author says that an input or output means.
  struct PortNote {
    ValueId value = kNoValue;
    std::string name;
    std::string description;
    std::string content;      // Such as "RGB image".
    std::vector<float> mean;  // An input is normalised as (x - mean) / deviation: one of each, or one per channel.
    std::vector<float> deviation;
    std::string labels_file;  // An attachment.
    std::vector<std::string> labels;
  };

  string_view format;  // Such as "ort" for a model in the dialect "onnx". Empty if it was not read from a file.
  std::string producer;
  std::string description;
  std::string version;            // Of the format, or the kind of container.
  int64_t format_version = 0;     // ONNX: the IR version. TFLite: the schema version. 0 if the file states none.
  bool has_data_outside = false;  // Some constants or options lie outside the FlatBuffer.
  bool has_given_shapes = false;  // The caller, not the file, fixed the shapes of some inputs.
  std::vector<Opset> opsets;
  std::vector<Property> properties;
  std::vector<Attachment> attachments;
  std::vector<PortNote> port_notes;
  std::vector<Signature> signatures;
  std::vector<std::string> warnings;  // What could not be read, though the model opened.
};

}  // namespace oplens
