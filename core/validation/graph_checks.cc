// What is read and written, and in which order; names; calls.

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "core/ir/ir_text.h"
#include "core/ir/tensor_data.h"
#include "core/ir/topology.h"
#include "core/validation/checks.h"

namespace oplens::validation {
namespace {

// Searches the items `first` to `first + count` depth first, and calls `close` for each edge that closes a cycle.
// `for_each_edge(item, follow)` calls `follow(target, label)`, and the label goes on to `close(item, label)`.
template <typename ForEachEdge, typename Close>
void FindCycles(uint32_t first, uint32_t count, ForEachEdge for_each_edge, Close close) {
  enum class State : uint8_t { kNew, kOnPath, kDone };
  std::vector<State> states(count);
  std::vector<uint32_t> stack;
  for (uint32_t root = 0; root < count; ++root) {
    for (stack.push_back(root); !stack.empty();) {
      const uint32_t item = stack.back();
      if (states[item] != State::kNew) {
        states[item] = State::kDone;
        stack.pop_back();
        continue;
      }
      states[item] = State::kOnPath;
      for_each_edge(first + item, [&](uint32_t target, auto label) {
        if (target - first >= count) return;
        if (states[target - first] == State::kNew) stack.push_back(target - first);
        if (states[target - first] == State::kOnPath) close(first + item, label);
      });
    }
  }
}

class GraphChecker {
 public:
  explicit GraphChecker(Context& context)
      : context_(context), model_(context.model), rules_(context.rules), is_input_(model_.value_count()) {
    for (const GraphId graph : model_.graphs()) {
      for (const ValueId input : model_[model_[graph].inputs]) {
        if (input != kNoValue) is_input_[Index(input)] = true;
      }
    }
    for (const OpId op : model_.ops()) {
      closes_loops_.push_back(std::ranges::count(rules_.cycles_through, std::string(model_[model_[op].name])) > 0);
    }
    has_nested_graphs_ = std::ranges::any_of(model_.graphs(), [&](GraphId id) { return model_[id].parent != kNoNode; });
  }

  void Check(GraphId graph) {
    bool in_order = true;
    for (const NodeId node : model_.nodes(graph)) {
      context_.Poll(Index(node));
      // Whether it may read what it, or a later node, makes.
      bool reads_ahead = has_nested_graphs_ || model_[node].control_inputs.count > 0;
      for (const ValueId input : model_.inputs(node)) {
        if (input == kNoValue || model_[input].producer < node) continue;
        reads_ahead |= model_[input].producer != kNoNode;
        if (model_[input].producer == kNoNode && !IsGiven(input)) NoteUndefined(node, input);
      }
      if (reads_ahead && in_order) ForEachDependency(node, [&](NodeId other, ValueId) { in_order &= other < node; });
      if (rules_.nodes_write_tensors) CheckWrites(node, reads_ahead);
    }
    if (!in_order && !CheckCycles(graph) && rules_.nodes_are_ordered) CheckOrder(graph);
    CheckOutputs(graph);
    if (rules_.node_names_are_unique) CheckNames(graph);
  }

 private:
  // Whether the value has contents before any node runs.
  bool IsGiven(ValueId id) const {
    const Value& value = model_[id];
    return value.constant != kNoConstant || value.is_variable || is_input_[Index(id)];
  }
  bool IsEmpty(ValueId value) const { return ElementCount(model_, model_[value].initial_type) == 0; }

  string_view Undefined() const {
    return rules_.nodes_write_tensors ? ", which has no data and which no node writes" : ", which nothing defines";
  }

  void NoteUndefined(NodeId node, ValueId input) {
    const bool may_be_scratch =
        !rules_.scratch_domain.empty() && model_[model_.op(node).domain] == rules_.scratch_domain;
    if (may_be_scratch || IsEmpty(input) || !undefined_.insert(input).second) return;
    context_.Add(faults::kUndefinedInput, node, input, "it reads ", context_.Name(input), Undefined());
  }

  // Calls `visit(other, value)` for the nodes of the same graph that must run first. A control edge has no value.
  template <typename Visit>
  void ForEachDependency(NodeId node, Visit visit) const {
    const Node& record = model_[node];
    const auto follow = [&](ValueId id) {
      if (id == kNoValue) return;
      const Value& value = model_[id];
      if (value.producer == kNoNode || value.graph != record.graph) return;
      if (value.producer >= node && rules_.nodes_write_tensors && (value.producer == node || IsGiven(id))) return;
      visit(value.producer, id);
    };
    for (const ValueId input : model_[record.inputs]) follow(input);
    if (has_nested_graphs_) std::ranges::for_each(model_.topology().captures(node), follow);
    for (const NodeId control : model_[record.control_inputs]) visit(control, kNoValue);
  }

  // Returns whether the graph has one.
  bool CheckCycles(GraphId graph) {
    const auto for_each_edge = [&](uint32_t node, auto follow) {
      context_.Poll(node);
      if (closes_loops_[Index(model_[NodeId{node}].op)]) return;
      ForEachDependency(NodeId{node}, [&](NodeId other, ValueId value) { follow(Index(other), value); });
    };
    NodeId last = kNoNode;
    FindCycles(model_[graph].nodes.first, model_[graph].nodes.count, for_each_edge, [&](uint32_t node, ValueId value) {
      if (std::exchange(last, NodeId{node}) == NodeId{node}) return;
      context_.Add(faults::kCycle, last, value,
                   value == kNoValue ? "it waits for a node" : "it reads " + context_.Name(value),
                   ", which depends on this node");
    });
    return last != kNoNode;
  }

  void CheckOrder(GraphId graph) {
    const FaultKind& kind = model_[graph].kind == GraphKind::kTopLevel ? faults::kNodeOrder : faults::kSubgraphOrder;
    for (const NodeId node : model_.nodes(graph)) {
      bool noted = false;
      ForEachDependency(node, [&](NodeId other, ValueId value) {
        if (other < node || value == kNoValue || std::exchange(noted, true)) return;
        context_.Add(kind, node, value, "it reads ", context_.Name(value), " before node ", model_.Address(other),
                     " makes it");
      });
    }
  }

  void CheckWrites(NodeId node, bool reads_ahead) {
    absl::flat_hash_set<ValueId> inputs;
    for (const ValueId output : model_.outputs(node)) {
      if (output == kNoValue || model_[output].is_variable) continue;
      const Value& value = model_[output];
      if (value.producer == node && !reads_ahead && !IsGiven(output)) continue;
      if (inputs.empty()) inputs.insert(model_.inputs(node).begin(), model_.inputs(node).end());
      const auto note = [&](const FaultKind& kind, const auto&... what) {
        context_.Add(kind, node, output, "it writes ", context_.Name(output), ", which ", what...);
      };
      if (inputs.contains(output)) {
        note(faults::kInPlace, "it also reads");
      } else if (value.constant != kNoConstant && model_[value.constant].bytes.size > 0) {
        note(faults::kWrittenConstant, "is a constant");
      } else if (is_input_[Index(output)]) {
        note(faults::kWrittenInput, "is an input of its graph");
      } else if (value.producer != node) {
        note(faults::kWrittenTwice, "node ", model_.Address(value.producer), " has written");
      }
    }
  }

  void CheckOutputs(GraphId graph) {
    const NodeId parent = model_[graph].parent;
    const std::string subject = graph == kMainGraph ? "the model" : "graph " + Quoted(GraphText(model_, graph));
    for (const ValueId output : model_[model_[graph].outputs]) {
      if (output == kNoValue) continue;
      if (model_[output].graph != graph) {
        context_.Add(faults::kCapturedOutput, parent, output, subject, " returns ", context_.Name(output),
                     ", a value of an enclosing graph");
      } else if (model_[output].producer == kNoNode && !IsGiven(output) && !IsEmpty(output)) {
        context_.Add(faults::kUndefinedOutput, parent, output, subject, " returns ", context_.Name(output),
                     Undefined());
      }
    }
  }

  // A node that the file does not name has its output's name. Runtimes take a constant for no node at all.
  bool HasOwnName(const Node& node) const {
    return node.name != kEmptyString && std::ranges::none_of(model_[node.outputs], [&](ValueId output) {
             return output != kNoValue && (model_[output].name == node.name || model_[output].constant != kNoConstant);
           });
  }

  // The table of a large graph outgrows the cache, so its slots are fetched a batch ahead.
  void CheckNames(GraphId graph) {
    constexpr size_t kBatchSize = 32;
    HashIndex<NodeId> index(model_[graph].nodes.count);
    std::vector<std::pair<NodeId, uint32_t>> batch;
    const auto name = [&](NodeId node) { return model_[model_[node].name]; };
    const auto add_batch = [&] {
      for (const std::pair<NodeId, uint32_t>& entry : batch) {
        const NodeId node = entry.first;
        const NodeId first = index.FindOrAdd(
            entry.second, [&](NodeId other) { return name(other) == name(node); }, [&] { return node; });
        if (first == node) continue;
        context_.Add(faults::kDuplicateNodeName, node, kNoValue, "node ", model_.Address(first), " is also named ",
                     Quoted(name(node)));
      }
      batch.clear();
    };
    for (const NodeId node : model_.nodes(graph)) {
      if (!HasOwnName(model_[node])) continue;
      index.Prefetch(batch.emplace_back(node, index.Hash(name(node))).second);
      if (batch.size() == kBatchSize) add_batch();
    }
    add_batch();
  }

  Context& context_;
  const Model& model_;
  const FormatRules& rules_;
  std::vector<bool> is_input_;
  std::vector<bool> closes_loops_;  // By op.
  bool has_nested_graphs_ = false;
  absl::flat_hash_set<ValueId> undefined_;  // Each is one fault, at its first reader.
};

void CheckRecursion(Context& context) {
  const Model& model = context.model;
  const auto for_each_edge = [&](uint32_t graph, auto follow) {
    for (const NodeId node : model.nodes(GraphId{graph})) {
      if (const GraphId body = model.op(node).body; body != kNoGraph) follow(Index(body), node);
      for (const Attribute& attribute : model[model[node].attributes]) {
        if (attribute.kind != AttributeKind::kGraph) continue;
        for (const Word callee : model.items(attribute)) follow(static_cast<uint32_t>(callee), node);
      }
    }
  };
  FindCycles(0, model.graph_count(), for_each_edge, [&](uint32_t graph, NodeId node) {
    context.Add(faults::kRecursiveCall, node, kNoValue, "what it runs leads back to its own graph, ",
                Quoted(GraphText(model, GraphId{graph})));
  });
}

}  // namespace

void CheckGraphs(Context& context) {
  GraphChecker checker(context);
  for (const GraphId graph : context.model.graphs()) checker.Check(graph);
  if (context.rules.forbids_recursion && context.model.graph_count() > 1) CheckRecursion(context);
}

}  // namespace oplens::validation
