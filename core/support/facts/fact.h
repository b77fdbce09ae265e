#pragma once

#include <absl/container/inlined_vector.h>

#include <optional>
#include <vector>

#include "core/ir/model.h"

// Facts are the measurements that rules compare with their limits. Each is a row in one of the tables of this folder,
// and is described in profile.schema.json.
namespace oplens {

class NodeView;
struct Measure;
struct Profile;

// One item of a measurement. Text is not owned: it must live as long as the model or the profile.
struct Datum {
  enum class Kind : uint8_t { kUnknown, kBool, kNumber, kFloat, kText };

  bool is_unknown() const { return kind == Kind::kUnknown; }
  bool is_number() const { return kind != Kind::kUnknown && kind != Kind::kText; }

  Kind kind = Kind::kUnknown;
  double number = 0;
  string_view text;
};

// What a fact found. A fact that adds nothing, and is not a list, does not apply, and its test is skipped.
struct Reading {
  void Unknown() { items.emplace_back(); }
  void Bool(bool value) { items.push_back({Datum::Kind::kBool, value ? 1.0 : 0.0}); }
  void Number(double value) { items.push_back({Datum::Kind::kNumber, value}); }
  // Limits are rounded to single precision before they are compared with this.
  void Float(float value) { items.push_back({Datum::Kind::kFloat, value}); }
  void Text(string_view value) { items.push_back({Datum::Kind::kText, 0.0, value}); }
  void TextOrUnknown(string_view value) { value.empty() ? Unknown() : Text(value); }
  void NumberOrUnknown(std::optional<double> value) { value ? Number(*value) : Unknown(); }

  bool is_absent() const { return !is_list && items.empty(); }
  // Not even whether it is a list, or how long, is known.
  bool is_unknown() const { return !is_list && !items.empty() && items[0].is_unknown(); }

  absl::InlinedVector<Datum, 6> items;
  bool is_list = false;
};

// Nodes that are judged as one agree in how many nodes read each of their results, counted up to this.
inline constexpr size_t kManyConsumers = 4;

// The node that tests are applied to.
struct Subject {
  // The type with the sizes that the runtime starts with.
  TypeId TypeIdOf(ValueId of) const {
    return model[of].initial_type == kUnknownType ? model[of].type : model[of].initial_type;
  }
  const Type& TypeOf(ValueId of) const { return model[TypeIdOf(of)]; }

  const Model& model;
  const Profile& profile;
  NodeId node = kNoNode;

  // For each value, a bit for each of the profile's folds that yields it. Empty if there are none.
  std::span<const uint8_t> folds;
  // It comes from `support-op`: the node is only an op and types, and all else about it is unknown.
  bool is_question = false;
};

// The backend's own name for a value's type, by the profile's `native_types`; else the element type's. Empty if
// unknown.
string_view NativeType(const Subject& subject, ValueId value);

// What a fact is asked: the test's own keys, and the operands that its `of` and `with` have come to.
struct Query {
  NodeView& node;
  const Measure& measure;
  ValueId of = kNoValue;
  ValueId with = kNoValue;
};

// The operands that a fact measures.
enum class Takes : uint8_t {
  kNode,
  kOperand,        // Called for each operand of `of` that is present.
  kSlot,           // Also called, with kNoValue, for one that is absent.
  kTwoOperands,    // `of` and `with`.
  kOperandOrNode,  // Called with kNoValue if the test has no `of`.
};

// What a fact's items are, so that a rule that compares it with anything else fails at load.
enum class Gives : uint8_t { kBool, kNumber, kNumbers, kText, kTexts, kElementType, kNativeType, kAnything };

// What the test's `name` refers to.
enum class Names : uint8_t { kNothing, kAttribute, kOption, kFold, kClass, kDomain, kBound };
inline constexpr Names kNoName = Names::kNothing;

// What only some facts have.
struct FactDetails {
  // One of the `records` that the op's dialect must state, or of the `roles` that the op must have.
  string_view needs_record;
  std::span<const string_view> needs_any_role;
  std::span<const string_view> choices;                  // The only texts that it gives, if they are few.
  std::string (*explain)(const Query& query) = nullptr;  // A clause to use instead of the phrase, or nothing.
};

struct Fact {
  string_view name;
  Takes takes;
  Gives gives;
  void (*measure)(const Query& query, Reading& out);
  // How a reason speaks of it, with {of}, {with} and {name} filled in. For true or false: "{of} is sparse|{of} is
  // dense". For the rest a noun, with {s} where its plural has one, and perhaps "|" and a clause with {value}.
  string_view phrase;
  Names names = Names::kNothing;
  FactDetails details;
};

extern const std::span<const Fact> kNodeFacts, kKernelFacts, kWindowFacts, kOperandFacts, kConstantFacts,
    kQuantizationFacts, kGraphFacts;
// Those of all tables, always in the same order.
std::span<const Fact> AllFacts();

}  // namespace oplens
