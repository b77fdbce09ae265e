// The pass of a runtime that puts a function's body in the place of each call. One body may then be taken with the
// types and attributes of one call, and refused with those of another.
#include <map>

#include "core/ir/ir_text.h"
#include "core/ir/operands.h"
#include "core/support/analysis.h"
#include "core/support/bare_nodes.h"
#include "core/support/pass.h"

namespace oplens {
namespace {

// Calls within calls multiply the visits. Past these limits a verdict is unknown.
constexpr int kMostDepth = 128;
constexpr int64_t kWorkForAnyModel = 200'000;  // In nodes, operands and attributes.
constexpr int64_t kWorkPerNodeOrValue = 16;
constexpr size_t kMostCopied = 64;  // Of a node's attributes, and of one attribute's items.

using Attributes = std::map<string_view, Reading>;

// One call, with what it says of its body that the model does not.
struct Frame {
  NodeId call = kNoNode;
  Attributes attributes;
  absl::flat_hash_map<ValueId, std::string> types;  // As KernelTypeText spells them.
};

// The worst verdict in a graph, and the node that has it.
struct Blame {
  void Add(Blame other) { *this = other.verdict > verdict ? other : *this; }

  Verdict verdict = Verdict::kSupported;
  NodeId node = kNoNode;
};

struct CallResult {
  Blame blame{Verdict::kUnknown};  // Stays so while the call is being judged, which ends a recursion.
  std::vector<std::string> types;
};

class BodyJudge {
 public:
  BodyJudge(Analysis& analysis, RuleId rule)
      : analysis_(analysis),
        report_(analysis.report()),
        model_(report_.model()),
        rule_(rule),
        is_visited_(model_.graph_count()),
        work_left_(kWorkForAnyModel + kWorkPerNodeOrValue * (int64_t{model_.node_count()} + model_.value_count())) {}

  void Run() && {
    for (const GraphId graph : model_.graphs()) {  // After the main graph, those that nothing runs.
      Frame frame;
      if (!is_visited_[Index(graph)]) VisitGraph(graph, frame, 0);
    }
    for (const NodeId node : replaced_) analysis_.Accept(node);
    for (const auto& [node, finding, culprit] : findings_) analysis_.Refuse(node, finding, culprit);
  }

 private:
  std::string TypeOf(ValueId value, const Frame& frame) const {
    if (value == kNoValue) return "";
    const auto bound = frame.types.find(value);
    std::string stated = KernelTypeText(model_, model_[value].type);
    return stated.empty() && bound != frame.types.end() ? bound->second : stated;
  }

  bool Spend(size_t work) {
    analysis_.pacer().Tick(work);
    return (work_left_ -= work) >= 0;
  }

  size_t WorkOf(GraphId graph) const {
    size_t work = 1;
    for (const NodeId id : model_.nodes(graph)) {
      const Node& node = model_[id];
      work += 1 + node.inputs.count + node.outputs.count + node.attributes.count;
    }
    return work;
  }

  Reading Read(NodeId node, const Attribute& attribute) {
    const size_t attributes = model_[node].attributes.count + model_.op(node).defaults.count;
    if (std::max(attributes, model_.items(attribute).size()) > kMostCopied) return {.items = {Datum()}};
    return Evaluator(report_.SubjectOf(node), analysis_.pacer())
        .Read({.fact = FindFact("attribute"), .name = std::string(model_[attribute.name])});
  }

  // The node's own, with the call's in the place of references.
  Attributes AttributesOf(NodeId node, const Frame& frame) {
    Attributes values;
    for (const Attribute& attribute : model_[model_[node].attributes]) {
      const string_view name = model_[attribute.name];
      if (attribute.kind != AttributeKind::kReference || frame.call == kNoNode) {
        values[name] = Read(node, attribute);
      } else if (const auto given = frame.attributes.find(model_[StringId(attribute.word)]);
                 given != frame.attributes.end()) {
        values[name] = given->second;
      }
    }
    return values;
  }

  // A result has the type of an input with the same type variable.
  void BindResults(NodeId node, Frame& frame) const {
    const OperandGroups inputs = GroupOperands(model_, node, Side::kInputs);
    for (const auto& [result, values] : GroupOperands(model_, node, Side::kOutputs)) {
      if (!result || result->heterogeneous || result->type.empty()) continue;
      for (const auto& [operand, sources] : inputs) {
        if (!operand || operand->type != result->type || sources.empty()) continue;
        const std::string type = TypeOf(sources[0], frame);
        for (const ValueId value : values) {
          if (!type.empty()) frame.types[value] = type;
        }
      }
    }
  }

  NodeId AddAsCalled(BareNodes& bare, NodeId node, const Frame& frame) {
    const auto copy = [&](std::span<const ValueId> values) {
      std::vector<ValueId> copies;
      for (const ValueId value : values) {
        const std::optional<ValueId> typed = value == kNoValue ? kNoValue : bare.AddValue(TypeOf(value, frame));
        copies.push_back(typed ? *typed : bare.builder().AddValue({}));
      }
      return copies;
    };
    std::vector<Attribute> attributes;
    for (const auto& [name, value] : AttributesOf(node, frame)) attributes.push_back(bare.MakeAttribute(name, value));
    const Op& op = model_.op(node);
    const std::vector<ValueId> inputs = copy(model_.inputs(node));
    return bare.AddNode({&model_.dialect(), model_[op.domain], model_[op.name]}, op.version, inputs,
                        copy(model_.outputs(node)), attributes);
  }

  // Asks again, of the node as this call makes it, the rules that were undecided.
  Verdict JudgeAsCalled(NodeId node, const Frame& frame) {
    if (report_.verdict(node) != Verdict::kUnknown) return report_.verdict(node);
    if (frame.call == kNoNode || !model_.op(node).schema) return Verdict::kUnknown;
    BareNodes bare(model_.dialect(), report_.profile());
    Evaluator evaluator(bare.SubjectOf(AddAsCalled(bare, node, frame)), analysis_.pacer());
    replaced_.push_back(node);
    Verdict worst = Verdict::kSupported;
    for (const Finding& finding : report_.outcome(node).findings) {
      const Rule& rule = report_.profile()[finding.rule];
      const bool is_test = Index(finding.rule) >= kEngineRuleCount && !rule.pass;
      const Verdict verdict = is_test ? VerdictOf(rule, evaluator.Holds(rule)) : finding.verdict;
      if (verdict != Verdict::kSupported) findings_.emplace_back(node, Finding{finding.rule, verdict}, frame.call);
      worst = std::max(worst, verdict);
    }
    return worst;
  }

  // Calls that agree in this are judged once.
  std::string KeyOf(GraphId body, const Frame& frame) const {
    std::string key = absl::StrCat(Index(body));
    for (const ValueId input : model_[model_[body].inputs]) absl::StrAppend(&key, " ", TypeOf(input, frame));
    for (const auto& [name, value] : frame.attributes) {
      absl::StrAppend(&key, " ", name.size(), ":", name, value.items.size());
      for (const Datum& item : value.items) absl::StrAppend(&key, ",", DatumText(item));
    }
    return key;
  }

  Blame VisitCall(NodeId node, Frame& outer, int depth) {
    replaced_.push_back(node);
    const Op& op = model_.op(node);
    const Graph& body = model_[op.body];
    if (!Spend(op.defaults.count + body.inputs.count + body.outputs.count)) return {Verdict::kUnknown};
    Frame frame{node, AttributesOf(node, outer)};
    for (const Attribute& fallback : model_[op.defaults]) {
      const auto [entry, is_new] = frame.attributes.try_emplace(model_[fallback.name]);
      if (is_new) entry->second = Read(node, fallback);
    }
    const std::span<const ValueId> formals = model_[body.inputs];
    const std::span<const ValueId> inputs = model_.inputs(node);
    for (size_t i = 0; i < std::min(formals.size(), inputs.size()); ++i)
      frame.types[formals[i]] = TypeOf(inputs[i], outer);

    const auto [entry, is_new] = calls_.try_emplace(KeyOf(op.body, frame));
    CallResult& result = entry->second;
    if (is_new) {
      result.blame = VisitGraph(op.body, frame, depth + 1);
      for (const ValueId output : model_[body.outputs]) result.types.push_back(TypeOf(output, frame));
    }
    const std::span<const ValueId> outputs = model_.outputs(node);
    for (size_t i = 0; i < std::min(outputs.size(), result.types.size()); ++i)
      outer.types[outputs[i]] = result.types[i];
    return result.blame;
  }

  Verdict VisitNode(NodeId node, Frame& frame, int depth) {
    const bool is_call = model_.op(node).body != kNoGraph;
    if (!is_call && frame.call != kNoNode) BindResults(node, frame);
    const Verdict own = is_call ? Verdict::kSupported : JudgeAsCalled(node, frame);
    Blame inner = is_call ? VisitCall(node, frame, depth) : Blame();
    for (const Attribute& attribute : model_[model_[node].attributes]) {
      if (attribute.kind != AttributeKind::kGraph) continue;
      for (const Word graph : model_.items(attribute)) {
        if (GraphId(graph) != kNoGraph) inner.Add(VisitGraph(GraphId(graph), frame, depth + 1));
      }
    }
    if (inner.verdict != Verdict::kSupported) findings_.emplace_back(node, Finding{rule_, inner.verdict}, inner.node);
    return std::max(own, inner.verdict);
  }

  Blame VisitGraph(GraphId graph, Frame& frame, int depth) {
    const bool is_affordable = work_left_ >= 0 && Spend(WorkOf(graph));
    if (depth > kMostDepth || (!is_affordable && is_visited_[Index(graph)])) return {Verdict::kUnknown};
    is_visited_[Index(graph)] = true;
    Blame worst;
    for (const NodeId node : model_.nodes(graph)) worst.Add({VisitNode(node, frame, depth), node});
    return worst;
  }

  Analysis& analysis_;
  const SupportReport& report_;
  const Model& model_;
  RuleId rule_;
  std::vector<bool> is_visited_;
  int64_t work_left_;
  absl::node_hash_map<std::string, CallResult> calls_;
  // Applied at the end, so that every call starts from the same verdicts. A node gets the worst of all its calls.
  std::vector<NodeId> replaced_;
  std::vector<std::tuple<NodeId, Finding, NodeId>> findings_;
};

void JudgeBodies(Analysis& analysis, RuleId rule) {
  if (analysis.report().model().graph_count() > 1) BodyJudge(analysis, rule).Run();
}

constexpr Pass kPasses[] = {{"judge_bodies_as_called", JudgeBodies}};

}  // namespace

std::span<const Pass> FunctionPasses() { return kPasses; }

}  // namespace oplens
