#pragma once

#include "core/base/work_meter.h"
#include "core/catalog/roles.h"
#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/ir/tensor_data.h"
#include "core/support/profile.h"
#include "core/validation/validate.h"

namespace oplens {

// How much of a model was looked at. Nodes that agree in what their rules read are judged once.
enum class Reads : uint8_t {
  kTypes,     // The op, attributes, the operands' types, and whether they are constant.
  kStorage,   // Also how and where they are stored and quantized, and whether they are at the graph's border.
  kScales,    // Also their scales and zero points.
  kAnything,  // Constants' elements, other nodes.
};

// How a value is quantized, less the numbers.
struct QuantizationLayout {
  enum class Scheme : uint8_t { kNone, kPerTensor, kPerAxis, kBlockwise, kOther, kUnknown };

  bool has_scales() const { return scheme == Scheme::kPerTensor || scheme == Scheme::kPerAxis; }

  Scheme scheme = Scheme::kNone;
  int32_t axis = 0;
  int32_t block_size = 0;
  uint32_t scale_count = 0;
  uint32_t zero_point_count = 0;
};

// All that a fact can see of a node. Each accessor records how much it shows, so no fact has to declare that.
class NodeView {
 public:
  NodeView(const Subject& subject, WorkMeter& meter) : subject_(subject), model_(subject.model), meter_(meter) {}

  // Reads::kTypes.
  const Profile& profile() const { return subject_.profile; }
  const Metadata& metadata() const { return model_.metadata(); }
  const Dialect& format() const { return model_.dialect(); }
  const Dialect& dialect() const { return model_.dialect(op()); }
  const Op& op() const { return model_.op(subject_.node); }
  bool is_question() const { return subject_.is_question; }
  string_view operator[](StringId text) const { return model_[text]; }
  const Type& operator[](TypeId type) const { return model_[type]; }
  std::span<const Dim> operator[](Slice<Dim> dims) const { return model_[dims]; }
  std::span<const Kernel> Kernels() const { return profile().kernels->Find(model_, op()); }
  std::optional<Fault> TypeFault() const { return CheckTypes(model_, subject_.node); }
  bool IsInClass(string_view name) const { return oplens::IsInClass(model_, subject_.node, name); }

  std::span<const ValueId> inputs() const { return model_.inputs(subject_.node); }
  std::span<const ValueId> outputs() const { return model_.outputs(subject_.node); }
  OperandGroups Groups(Side side) const { return GroupOperands(model_, subject_.node, side); }
  // The members of the schema's operand of this name.
  std::span<const ValueId> Operands(string_view name) const { return OperandsNamed(model_, subject_.node, name); }
  // The first of them, or kNoValue.
  ValueId Operand(string_view name) const { return Operands(name).empty() ? kNoValue : Operands(name).front(); }

  const Type& TypeOf(ValueId value) const { return subject_.TypeOf(value); }
  bool HasType(ValueId value) const { return subject_.TypeIdOf(value) != kUnknownType; }
  // With the sizes that may change left open.
  const Type& DeclaredTypeOf(ValueId value) const { return model_.type(value); }
  std::string KernelTypeOf(ValueId value) const { return ShapelessText(model_, model_[value].type); }
  string_view NativeTypeOf(ValueId value) const { return NativeType(subject_, value); }
  std::optional<uint64_t> ElementCount(ValueId value) const {
    return oplens::ElementCount(model_, subject_.TypeIdOf(value));
  }
  std::optional<uint64_t> ByteSize(ValueId value) const { return DenseBytes(model_, subject_.TypeIdOf(value)); }
  bool IsConstant(ValueId value) const { return model_[value].constant != kNoConstant; }
  bool IsFolded(ValueId value, string_view fold) const;

  // Those that the node itself sets.
  std::vector<string_view> AttributeNames() const;
  // The node's own, or else the default; null if there is neither.
  const Attribute* FindAttribute(string_view name);
  // Absent if there is none. A type or a tensor is its element type's name.
  Reading AttributeValue(string_view name);
  // "NHWC" or "OI*". Empty if the catalog does not tell.
  string_view LayoutOf(ValueId value);

  // Reads::kStorage.
  bool IsSparse(ValueId value);
  bool IsVariable(ValueId value) { return Record(Reads::kStorage), model_[value].is_variable; }
  QuantizationLayout QuantizationOf(ValueId value);
  // For a fact that looks only at what a fingerprint holds, such as whether a value is an input of its graph.
  const Subject& Fingerprinted() { return Record(Reads::kStorage), subject_; }
  // For one that looks only at the node's graph. Of another than the main one, that is Reads::kAnything.
  const Subject& OwnGraph() { return model_[subject_.node].graph == kMainGraph ? Fingerprinted() : Everything(); }

  // Reads::kScales. Empty unless the value is quantized per tensor or per axis.
  std::span<const float> Scales(ValueId value);
  std::span<const int64_t> ZeroPoints(ValueId value);

  // Reads::kAnything.
  const Subject& Everything() { return Record(Reads::kAnything), subject_; }
  // The elements of a small integer constant. Absent for kNoValue too.
  std::optional<std::vector<int64_t>> Integers(ValueId value);
  // What the catalog's rule makes of the inputs' shapes. Reads::kAnything if an input may be a parameter of that rule.
  Reading InferredShape(ValueId output);

  WorkMeter& meter() const { return meter_; }

 private:
  friend class Evaluator;
  friend class Measurer;

  void Record(Reads reads) { reads_ = std::max(reads_, reads); }
  bool Ignores(string_view attribute) const;

  Subject subject_;
  const Model& model_;
  WorkMeter& meter_;
  Reads reads_ = Reads::kTypes;
  const Literal* ignored_ = nullptr;  // The attributes that count as not set.
  // In a question, an attribute that was not given was read, so a failure proves nothing.
  bool used_default_ = false;
};

}  // namespace oplens
