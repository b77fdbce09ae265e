#include "core/diff/graph_changes.h"

#include <algorithm>

#include "core/diff/conventions.h"
#include "core/diff/interface.h"
#include "core/ir/bodies.h"
#include "core/ir/ir_text.h"

namespace oplens {
namespace {

using Aspect = Change::Aspect;

std::string Quoted(const Model& model, ValueId value) {
  return value == kNoValue ? "" : absl::StrCat("\"", model[model[value].name], "\"");
}

std::string GraphName(const Model& model, GraphId graph) { return absl::StrCat("graph ", GraphText(model, graph)); }

class GraphComparer {
 public:
  GraphComparer(Counterparts& counterparts, ValueComparer& values, bool has_other_signatures)
      : counterparts_(counterparts),
        values_(values),
        old_model_(counterparts.old_model),
        new_model_(counterparts.new_model),
        has_other_signatures_(has_other_signatures),
        is_entry_(new_model_.graph_count()) {}

  Changes Compare(RemainderComparer& remainders) && {
    CompareBindings();
    for (const GraphId is : new_model_.graphs()) {
      const GraphId was = counterparts_.OldOf(is);
      if (was == kNoGraph) {
        changes_.push_back({.aspect = Aspect::kGraph, .subject = GraphName(new_model_, is), .note = "added"});
        continue;
      }
      prefix_ = is == kMainGraph ? "" : GraphName(new_model_, is) + " ";
      // Ports that were inferred from signatures say nothing more.
      if (HasListedPorts(new_model_, is) || new_model_.metadata().signatures.empty()) {
        CompareInputs(was, is);
        CompareOutputs(was, is);
      }
      remainders.Compare(was, is, [&] { return is == kMainGraph ? "" : GraphName(new_model_, is); }, changes_);
    }
    for (const GraphId was : old_model_.graphs()) {
      if (counterparts_.NewOf(was) != kNoGraph) continue;
      changes_.push_back({.aspect = Aspect::kGraph, .subject = GraphName(old_model_, was), .note = "removed"});
    }
    return std::move(changes_);
  }

 private:
  void CompareBindings() {
    absl::flat_hash_map<string_view, const Signature*> old_signatures;
    for (const Signature& signature : old_model_.metadata().signatures) old_signatures[signature.name] = &signature;
    for (const Signature& is : new_model_.metadata().signatures) {
      is_entry_[Index(is.graph)] = true;
      const auto namesake = old_signatures.extract(is.name);
      if (!namesake) continue;
      const Signature& was = *namesake.mapped();
      if (!counterparts_.AreSame(was.graph, is.graph)) {
        changes_.push_back({Aspect::kSignature, is.name, GraphName(old_model_, was.graph),
                            GraphName(new_model_, is.graph), "it runs another graph"});
      }
      CompareBindings(is, "input", was.inputs, is.inputs);
      CompareBindings(is, "output", was.outputs, is.outputs);
    }
  }

  void CompareBindings(const Signature& signature, string_view side, std::span<const Signature::Port> olds,
                       std::span<const Signature::Port> news) {
    absl::flat_hash_map<string_view, ValueId> bound;
    for (const Signature::Port& port : olds) bound.try_emplace(port.name, port.value);
    for (const Signature::Port& port : news) {
      const auto was = bound.extract(port.name);
      if (!was) continue;
      const auto name = [&] { return absl::StrCat("the value of ", PortName(signature, side, port)); };
      values_.CompareOperands(was.mapped(), port.value, name, changes_);
    }
  }

  bool IsToldBySignatures(GraphId is) const {
    return has_other_signatures_ && (is == kMainGraph || is_entry_[Index(is)]);
  }

  void CompareCounts(GraphId is, string_view what, size_t old_count, size_t new_count) {
    if (old_count == new_count || IsToldBySignatures(is)) return;
    changes_.push_back({Aspect::kGraph, absl::StrCat(prefix_, what), absl::StrCat(old_count), absl::StrCat(new_count)});
  }

  void CompareInputs(GraphId was, GraphId is) {
    const std::vector<ValueId> olds = PortsOf(old_model_, was, &Graph::inputs),
                               news = PortsOf(new_model_, is, &Graph::inputs);
    CompareCounts(is, "inputs", olds.size(), news.size());
    const bool keep_positions = olds.size() == news.size();
    for (size_t i = 0; i < news.size(); ++i) {
      const auto name = [&] { return absl::StrCat(prefix_, "input ", i); };
      const ValueId partner = counterparts_.OldInputOf(news[i]);
      // Any other is compared as a node's result, or as a stored value.
      const bool is_parameter =
          news[i] != kNoValue && new_model_[news[i]].producer == kNoNode && !counterparts_.IsStored(news[i]);
      if (keep_positions && !is_parameter) values_.CompareOperands(olds[i], news[i], name, changes_);
      if (!is_parameter) continue;
      if (keep_positions && partner != olds[i]) {
        changes_.push_back({Aspect::kGraph, name(), Quoted(old_model_, olds[i]), Quoted(new_model_, news[i]),
                            "it has another role in the graph"});
      }
      if (partner == kNoValue) continue;
      Changes found;
      values_.CompareRecords(partner, news[i], name, found);
      for (Change& change : found) {
        const bool is_told = change.aspect == Aspect::kType || change.aspect == Aspect::kQuantization;
        if (!is_told || !IsToldBySignatures(is)) changes_.push_back(std::move(change));
      }
    }
  }

  // By position, or by name if their number has changed.
  void CompareOutputs(GraphId was, GraphId is) {
    const std::vector<ValueId> olds = PortsOf(old_model_, was, &Graph::outputs),
                               news = PortsOf(new_model_, is, &Graph::outputs);
    CompareCounts(is, "outputs", olds.size(), news.size());
    absl::flat_hash_map<std::string, ValueId> by_name;
    for (size_t i = 0; olds.size() != news.size() && i < olds.size(); ++i)
      by_name[Quoted(old_model_, olds[i])] = olds[i];
    for (size_t i = 0; i < news.size(); ++i) {
      const auto name = [&] { return absl::StrCat("the source of ", prefix_, "output ", i); };
      if (olds.size() == news.size()) {
        values_.CompareOperands(olds[i], news[i], name, changes_);
      } else if (const auto namesake = by_name.find(Quoted(new_model_, news[i])); namesake != by_name.end()) {
        values_.CompareOperands(namesake->second, news[i], name, changes_);
      }
    }
  }

  Counterparts& counterparts_;
  ValueComparer& values_;
  const Model &old_model_, &new_model_;
  const bool has_other_signatures_;
  std::vector<bool> is_entry_;
  std::string prefix_;  // Names the graph being compared.
  Changes changes_;
};

std::vector<ValueId> UnusedValues(const Model& model) {
  std::vector<char> used(model.value_count());
  const auto use = [&](std::span<const ValueId> values) {
    for (const ValueId value : values) {
      if (value != kNoValue) used[Index(value)] = 1;
    }
  };
  for (const NodeId node : model.nodes()) {
    use(model.inputs(node));
    use(model.intermediates(node));
  }
  for (const GraphId graph : model.graphs()) {
    use(model[model[graph].inputs]);
    use(model[model[graph].outputs]);
  }
  std::vector<ValueId> unused;
  for (const ValueId value : model.values()) {
    if (!used[Index(value)] && model[value].producer == kNoNode) unused.push_back(value);
    if (model[value].quantization == kNoQuantization) continue;
    use({&model[model[value].quantization].scale_tensor, 1});
    use({&model[model[value].quantization].zero_point_tensor, 1});
  }
  std::erase_if(unused, [&](ValueId value) { return used[Index(value)]; });
  return unused;
}

bool TouchesState(const Model& model, NodeId node) {
  return std::ranges::any_of(model.inputs(node), [&](ValueId value) {
    return value != kNoValue && (model[value].is_variable || model.type(value).element == ElementType::kResource);
  });
}

}  // namespace

Changes CompareGraphs(Counterparts& counterparts, ValueComparer& values, RemainderComparer& remainders,
                      bool has_other_signatures) {
  return GraphComparer(counterparts, values, has_other_signatures).Compare(remainders);
}

Changes CompareUnusedValues(Counterparts& counterparts, ValueComparer& values) {
  matching::Traits &old_flow = counterparts.matcher.before.flow, &new_flow = counterparts.matcher.after.flow;
  const Model &old_model = old_flow.model(), &new_model = new_flow.model();
  std::vector<ValueId> olds = UnusedValues(old_model), news = UnusedValues(new_model);
  const auto subject = [](const Model& model, ValueId value) { return "unused " + Quoted(model, value); };
  Changes changes;
  for (const auto& [by_name, by_content] : {std::pair(true, true), {false, true}, {true, false}}) {
    const auto key = [by_name = by_name, by_content = by_content](matching::Traits& flow, ValueId value) {
      const Value& record = flow.model()[value];
      return matching::StableHash(by_name ? flow.model()[record.name] : "", by_content ? flow.TypeHash(record.type) : 0,
                                  by_content ? flow.Sample(value) : 0);
    };
    absl::flat_hash_map<uint64_t, std::vector<ValueId*>> waiting;  // The first last.
    for (ValueId& was : olds | std::views::reverse) waiting[key(old_flow, was)].push_back(&was);
    for (ValueId& is : news) {
      counterparts.matcher.Poll();
      const auto like = waiting.find(key(new_flow, is));
      if (like == waiting.end() || like->second.empty()) continue;
      values.CompareWhole(*like->second.back(), is, [&] { return subject(new_model, is); }, changes);
      *like->second.back() = is = kNoValue;
      like->second.pop_back();
    }
    std::erase(olds, kNoValue);
    std::erase(news, kNoValue);
  }
  const auto type = [](const Model& model, ValueId value) {
    return absl::StrCat(model[value].constant == kNoConstant ? "tensor " : "constant ",
                        TypeText(model, model[value].type));
  };
  for (const ValueId was : olds) changes.push_back({Aspect::kOther, subject(old_model, was), type(old_model, was), ""});
  for (const ValueId is : news) changes.push_back({Aspect::kOther, subject(new_model, is), "", type(new_model, is)});
  return changes;
}

absl::flat_hash_map<NodeId, Change> CompareOrderOfEffects(const Counterparts& counterparts) {
  const Model& model = counterparts.new_model;
  absl::flat_hash_map<NodeId, Change> moves;
  const auto touches_state = [&](NodeId node) { return TouchesState(model, node); };
  if (!RunsInFileOrder(model) || std::ranges::none_of(model.nodes(), touches_state)) return moves;
  for (const GraphId graph : model.graphs()) {
    NodeId previous = kNoNode;
    for (const NodeId node : model.nodes(graph)) {
      const NodeId was = counterparts.nodes.OldOf(node);
      if (was == kNoNode || !(touches_state(node) || !BodiesOf(model, node).empty())) continue;
      if (previous != kNoNode && was < counterparts.nodes.OldOf(previous)) {
        const std::string other = model.Address(previous);
        moves[node] = {Aspect::kGraph, "order", "before " + other, "after " + other, "both may touch state"};
      }
      previous = node;
    }
  }
  return moves;
}

}  // namespace oplens
