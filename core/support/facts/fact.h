#pragma once

#include <optional>
#include <vector>

#include "core/ir/model.h"

// Facts are the measurements that rules compare with their limits. Each is a row in one of the tables of facts/.
namespace oplens {

class Pruning;
struct Profile;

// One item of a measurement. Text is not owned: it must live as long as the model or the profile.
struct Datum {
  enum class Kind : uint8_t { kUnknown, kBool, kNumber, kFloat, kText };

  Kind kind = Kind::kUnknown;
  double number = 0;
  string_view text;
};

// What a fact found. A fact that adds nothing, and is not a list, does not apply, and its test is skipped.
struct Reading {
  void Unknown() { items.emplace_back(); }
  void Bool(bool value) { items.emplace_back(Datum::Kind::kBool, value ? 1.0 : 0.0); }
  void Number(double value) { items.emplace_back(Datum::Kind::kNumber, value); }
  // Limits are rounded to single precision before they are compared with this.
  void Float(float value) { items.emplace_back(Datum::Kind::kFloat, value); }
  void Text(string_view value) { items.emplace_back(Datum::Kind::kText, 0.0, value); }
  template <typename T>
  void NumberOrUnknown(const std::optional<T>& value) {
    value ? Number(*value) : Unknown();
  }

  std::vector<Datum> items;
  // Set once the list's length is known; a list of unknown length is a single unknown item.
  bool is_list = false;
};

// What a fact is asked about.
struct Subject {
  // The type with the sizes that the runtime starts with.
  TypeId TypeIdOf(ValueId of) const {
    return model[of].initial_type == kUnknownType ? model[of].type : model[of].initial_type;
  }
  const Type& TypeOf(ValueId of) const { return model[TypeIdOf(of)]; }
  // A negative axis counts from the end. Absent if `of` is kNoValue, lacks the axis, or its size is not a number.
  std::optional<int64_t> Size(ValueId of, int64_t axis) const;
  // kNoValue past the last operand.
  ValueId Input(size_t position) const;
  ValueId Output(size_t position) const;
  // Null unless `of` has scales of its own.
  const Quantization* Affine(ValueId of) const;
  // The first scale.
  std::optional<float> Scale(ValueId of) const;
  // The elements of a small integer constant.
  std::optional<std::vector<int64_t>> Integers(ValueId of) const;

  // Facts read attributes through these, which keep `used_default`.
  const Attribute* FindAttribute(string_view attribute) const;
  std::optional<double> NumberAttribute(string_view attribute) const;
  string_view TextAttribute(string_view attribute) const;

  const Model& model;
  const Profile& profile;
  NodeId node = kNoNode;
  ValueId value = kNoValue;  // The operand that the test names by `of`.
  ValueId other = kNoValue;  // The one that it names by `with`.
  string_view name;          // The test's `name`.

  // For each value, a bit for each of the profile's folds that yields it. Empty if there are none.
  std::span<const uint8_t> folds;
  // The nodes that passes have dropped so far. Null if the node is bare.
  const Pruning* pruning = nullptr;
  // The node is only an op and types: a lowered node, or a question without a model.
  bool is_bare = false;
  bool is_question = false;
  // In a question, an attribute that was not given was read, so a failure proves nothing.
  mutable bool used_default = false;
};

// The operands that a fact measures.
enum class Takes : uint8_t {
  kNode,
  kOperand,      // Called for each operand of `of` that is present.
  kSlot,         // Also called, with kNoValue, for one that is absent.
  kTwoOperands,  // `of` and `with`.
};

// What a fact's items are, so that a rule that compares it with anything else fails at load.
enum class Gives : uint8_t { kBool, kNumber, kText, kElementType, kNativeType, kAnything };

// The most that a fact looks at. Nodes that agree in what their rules read are judged once, so stating too little
// gives wrong verdicts, and too much only costs time. On a bare node, all but kTypes are unknown without a call.
enum class Reads : uint8_t {
  kTypes,     // The op, attributes, and the operands' types.
  kStorage,   // Also whether operands are constant, folded, sparse or variable, and their quantization's layout.
  kScales,    // Also their scales and zero points.
  kAnything,  // Constants' elements, other nodes.
};

// What the test's `name` refers to.
enum class Names : uint8_t { kNothing, kAttribute, kOption, kFold, kAnything };

struct Fact {
  string_view name;
  Takes takes;
  Gives gives;
  Reads reads;
  void (*measure)(const Subject& subject, Reading& out);
  Names names = Names::kNothing;
  std::span<const string_view> choices;  // The only texts that it gives, if they are few.
};

// Those of all tables, always in the same order.
std::span<const Fact* const> AllFacts();
// Null if there is none.
const Fact* FindFact(string_view name);
std::vector<string_view> FactNames();

// The backend's own name for a value's type, by the profile's `native_types`; else the element type's. Empty if
// unknown.
string_view NativeType(const Subject& subject, ValueId value);

std::span<const Fact> NodeFacts();
std::span<const Fact> OperandFacts();
std::span<const Fact> QuantizationFacts();
std::span<const Fact> GraphFacts();
std::span<const Fact> WindowFacts();
std::span<const Fact> KernelFacts();
std::span<const Fact> NpuFacts();
std::span<const Fact> FunctionFacts();

}  // namespace oplens
