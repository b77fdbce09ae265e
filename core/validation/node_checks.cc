// Each node against its op: the opset, operands, attributes and types.

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/strings/match.h>

#include <algorithm>

#include "core/ir/operands.h"
#include "core/ir/topology.h"
#include "core/validation/checks.h"
#include "core/validation/validate.h"

namespace oplens::validation {
namespace {

string_view KindName(AttributeKind kind) {
  switch (kind) {
    using enum AttributeKind;
    case kBool:
      return "bool";
    case kInt:
    case kUint:
      return "int";
    case kFloat:
    case kDouble:
      return "float";
    case kString:
      return "string";
    case kType:
      return "type";
    case kTensor:
      return "tensor";
    case kGraph:
      return "graph";
    case kReference:
      return "reference";
    case kJson:
      return "json";
  }
  return "";
}

class NodeChecker {
 public:
  explicit NodeChecker(Context& context) : context_(context), model_(context.model), ops_(model_.op_count()) {}

  void Check(NodeId node) {
    OpState& state = ops_[Index(model_[node].op)];
    if (state.sound != kNoNode && IsLike(model_[node], model_[state.sound], state)) return;
    const size_t faults_before = context_.faults.size();
    CheckAnew(node);
    if (context_.faults.size() > faults_before) return;
    if (state.sound == kNoNode) Describe(model_.op(node), state);
    state.sound = node;
  }

 private:
  // Layers repeat, so most nodes are just like the last sound one of their op.
  struct OpState {
    NodeId sound = kNoNode;
    bool states_types = false;
    bool reads_attributes = false;  // Their values say which operands it has, or of which types.
  };

  static void Describe(const Op& op, OpState& state) {
    if (!op.schema) return;
    state.reads_attributes = !op.schema->variants.empty();
    for (const auto* operands : {&op.schema->inputs, &op.schema->outputs}) {
      for (const OperandSchema& operand : *operands) {
        state.states_types |= !operand.type.empty();
        state.reads_attributes |= !operand.count.empty() || op.schema->FindAttribute(operand.type);
      }
    }
  }

  bool IsLike(const Node& node, const Node& other, const OpState& state) const {
    const auto same_operand = [&](ValueId a, ValueId b) {
      if (a == kNoValue || b == kNoValue) return a == b;
      if (!state.states_types || model_[a].type == model_[b].type) return true;
      const Type &x = model_.type(a), &y = model_.type(b);
      return x.element == y.element && x.kind == y.kind && x.member == y.member;
    };
    const auto same_attribute = [&](const Attribute& a, const Attribute& b) {
      return a.name == b.name && a.kind == b.kind && a.is_list == b.is_list &&
             (!state.reads_attributes || a.kind == AttributeKind::kTensor ||
              std::ranges::equal(model_.items(a), model_.items(b)));
    };
    const bool shares_attributes =
        node.attributes.first == other.attributes.first && node.attributes.count == other.attributes.count;
    return node.gap == other.gap && std::ranges::equal(model_[node.inputs], model_[other.inputs], same_operand) &&
           std::ranges::equal(model_[node.outputs], model_[other.outputs], same_operand) &&
           (shares_attributes || std::ranges::equal(model_[node.attributes], model_[other.attributes], same_attribute));
  }

  void CheckAnew(NodeId node) {
    const Op& op = model_.op(node);
    if (!op.schema) return CheckOpset(node, op);
    if (op.gap != kEmptyString) return;  // The schema may not be the one in force.
    if (op.schema->deprecated) {
      return context_.Add(faults::kDeprecatedOp, node, kNoValue, op.schema->name, " is deprecated since opset ",
                          op.schema->since, ", and the model imports ", op.version);
    }
    constexpr size_t kMostOperands = 1024;  // Of a function, each of whose calls would cost that much.
    if (!op.schema->has_signature || op.schema->inputs.size() + op.schema->outputs.size() > kMostOperands) return;
    const size_t faults_before = context_.faults.size();
    CheckOperands(node, Side::kInputs);
    CheckOperands(node, Side::kOutputs);
    if (op.body != kNoGraph) CheckCall(node, op);
    if (context_.rules.checks_attributes && op.body == kNoGraph) CheckAttributes(node, *op.schema);
    if (context_.faults.size() > faults_before) return;  // The operands may not be those that the op means.
    if (std::optional<Fault> fault = CheckTypes(model_, node)) context_.faults.push_back(*std::move(fault));
  }

  // For an op that has no schema. One that the catalog lacks altogether may be anybody's, and is no fault.
  void CheckOpset(NodeId node, const Op& op) {
    if (!model_.dialect().Setting("opsets") || op.body != kNoGraph) return;
    if (op.version == 0) return NoteUnimported(node, op);
    const std::span<const OpSchema> versions = model_.dialect().Versions(model_[op.domain], model_[op.name]);
    if (versions.empty()) return;
    context_.Add(faults::kOpNotInOpset, node, kNoValue, versions.front().name, " dates from opset ",
                 versions.front().since, ", but the model imports ", op.version);
  }

  void NoteUnimported(NodeId node, const Op& op) {
    const string_view domain = model_[op.domain];
    const auto is_its_own = [&](const Metadata::Opset& opset) { return opset.domain == domain; };
    // To import none at all is one fault of the file.
    if (model_.metadata().opsets.empty() ||
        (op.body != kNoGraph && std::ranges::any_of(model_.metadata().opsets, is_its_own)))
      return;
    context_.Add(faults::kUnimportedDomain, node, kNoValue, "the model imports no opset of the ",
                 domain.empty() ? "standard domain" : "domain " + Quoted(domain));
  }

  // In a format with opsets, a call may leave out any operand, which the function's own nodes then lack.
  void CheckCall(NodeId node, const Op& op) {
    if (!model_.dialect().Setting("opsets")) return;
    if (op.version == 0) NoteUnimported(node, op);
    const std::span<const ValueId> given = model_.inputs(node), formal = model_[model_[op.body].inputs];
    for (size_t i = 0; i < formal.size(); ++i) {
      if ((i < given.size() && given[i] != kNoValue) || formal[i] == kNoValue || !IsRequired(formal[i])) continue;
      return context_.Add(faults::kMissingInput, node, kNoValue, "it lacks the input ", context_.Name(formal[i]),
                          ", which a node of ", OpText(node), " requires");
    }
  }

  // Whether some node reads the value as an operand that it cannot do without.
  bool IsRequired(ValueId value) {
    const auto [entry, is_new] = is_required_.try_emplace(value);
    if (!is_new) return entry->second;
    for (const NodeId reader : model_.topology().consumers(value)) {
      for (const OperandGroup& group : GroupOperands(model_, reader, Side::kInputs)) {
        entry->second |= group.schema && NeedsAll(*group.schema, true) && std::ranges::count(group.values, value) > 0;
      }
    }
    return entry->second;
  }

  static bool NeedsAll(const OperandSchema& operand, bool is_input) {
    return operand.arity == Arity::kOne || (operand.arity == Arity::kVariadic && is_input && !operand.type.empty());
  }

  // The least number of members; absent if an attribute states it in a way that cannot be read here.
  std::optional<size_t> Needed(NodeId node, const OperandSchema& operand) const {
    if (operand.arity != Arity::kVariadic) return operand.arity == Arity::kOne;
    if (operand.count.empty()) return !operand.type.empty() && !operand.heterogeneous;
    const Attribute* count = model_.FindAttribute(node, operand.count);
    if (count && count->is_list) return model_.items(*count).size();
    if (count && count->kind == AttributeKind::kInt) return std::max<int64_t>(count->word, 0);
    return std::nullopt;
  }

  void CheckOperands(NodeId node, Side side) {
    const bool is_input = side == Side::kInputs;
    const string_view noun = is_input ? "input" : "output";
    const FaultKind& missing = is_input ? faults::kMissingInput : faults::kMissingOutput;
    const size_t count = is_input ? model_[node].inputs.count : model_[node].outputs.count;
    for (const OperandGroup& group : GroupOperands(model_, node, side)) {
      if (!group.schema) {
        return context_.Add(is_input ? faults::kExtraInput : faults::kExtraOutput, node, kNoValue, "it has ", count,
                            " ", noun, count == 1 ? "" : "s", ", but ", OpText(node), " has at most ",
                            count - group.values.size());
      }
      const std::optional<size_t> needed = Needed(node, *group.schema);
      if (!needed) return;
      const string_view name = group.schema->name;
      if (group.values.size() < *needed && *needed > 1) {
        return context_.Add(missing, node, kNoValue, "its attribute ", group.schema->count, " calls for ", *needed, " ",
                            noun, "s as ", name, ", but it has ", group.values.size());
      }
      // A reader leaves out an operand that it cannot find, and says so itself.
      const bool is_omitted = NeedsAll(*group.schema, is_input) && model_[node].gap == kEmptyString &&
                              std::ranges::count(group.values, kNoValue) > 0;
      if (group.values.size() < *needed || is_omitted) {
        return context_.Add(missing, node, kNoValue, "it lacks the ", noun, " ", name, ", which ", OpText(node),
                            " requires");
      }
    }
  }

  void CheckAttributes(NodeId node, const OpSchema& schema) {
    const bool is_closed = context_.rules.attributes_are_closed && !schema.Section("open_attributes");
    const std::string& prefix = context_.rules.private_attribute_prefix;
    absl::flat_hash_set<string_view> seen;
    for (const Attribute& attribute : model_[model_[node].attributes]) {
      const string_view name = model_[attribute.name];
      if (!seen.insert(name).second) {
        context_.Add(faults::kDuplicateAttribute, node, kNoValue, "it states the attribute ", Quoted(name), " twice");
      } else if (const AttributeSchema* declared = schema.FindAttribute(name)) {
        CheckKind(node, attribute, *declared);
      } else if (is_closed && (prefix.empty() || !absl::StartsWith(name, prefix))) {
        const bool is_operand = std::ranges::count(schema.inputs, std::string(name), &OperandSchema::name) > 0;
        context_.Add(faults::kUnknownAttribute, node, kNoValue, OpText(node), " has no attribute ", Quoted(name),
                     is_operand ? "; that is an input there" : "");
      }
    }
    for (const AttributeSchema& declared : schema.attributes) {
      if (!declared.required || seen.contains(declared.name)) continue;
      context_.Add(faults::kMissingAttribute, node, kNoValue, "it lacks the attribute ", declared.name, ", which ",
                   OpText(node), " requires");
    }
  }

  void CheckKind(NodeId node, const Attribute& attribute, const AttributeSchema& declared) {
    using enum AttributeKind;
    if (attribute.kind == kReference) return;
    if (KindName(attribute.kind) == KindName(declared.kind) && attribute.is_list == declared.is_list) return;
    // Where attributes are open, readers keep a function that the file lacks as its name, and a huge string as a
    // tensor.
    const bool stands_in = (declared.kind == kGraph && attribute.kind == kString) ||
                           (declared.kind == kString && attribute.kind == kTensor);
    if (stands_in && !context_.rules.attributes_are_closed) return;
    context_.Add(faults::kAttributeType, node, kNoValue, "its attribute ", declared.name, " is of the type ",
                 KindName(attribute.kind), attribute.is_list ? "[]" : "", ", but must be ", KindName(declared.kind),
                 declared.is_list ? "[]" : "");
  }

  // "ReduceMean in opset 18", where the op changes between opsets.
  std::string OpText(NodeId node) const {
    const Op& op = model_.op(node);
    if (op.body != kNoGraph) return "the function " + Quoted(model_[op.name]);
    return op.schema->since > 0 ? absl::StrCat(op.schema->name, " in opset ", op.version) : op.schema->name;
  }

  Context& context_;
  const Model& model_;
  std::vector<OpState> ops_;
  absl::flat_hash_map<ValueId, bool> is_required_;
};

}  // namespace

void CheckNodes(Context& context) {
  NodeChecker checker(context);
  for (const NodeId node : context.model.nodes()) {
    context.Poll(Index(node));
    checker.Check(node);
  }
}

}  // namespace oplens::validation
