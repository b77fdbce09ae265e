#include "core/diff/counterparts.h"

#include <algorithm>
#include <map>

#include "core/diff/pair_steps.h"

namespace oplens {

using matching::kNoStep;
using matching::StepId;

Counterparts::Side::Side(const matching::Flow& its_flow)
    : flow(its_flow), steps(flow.model().node_count(), kNoStep), partners(flow.model().graph_count(), kNoGraph) {
  for (const StepId step : flow.steps()) {
    if (flow[step].node != kNoNode) {
      steps[Index(flow[step].node)] = step;
    } else if (flow.kind(step).family == matching::Family::kInput) {
      inputs[flow[step].result] = step;
    }
  }
}

matching::Operand Counterparts::Side::Source(ValueId value) const {
  const Value& record = flow.model()[value];
  if (record.producer != kNoNode) return {steps[Index(record.producer)], value};
  const auto input = record.constant == kNoConstant ? inputs.find(value) : inputs.end();
  return {input == inputs.end() ? kNoStep : input->second, value};
}

Counterparts::Counterparts(matching::Matcher& its_matcher)
    : matcher(its_matcher),
      old_model(matcher.before.flow.model()),
      new_model(matcher.after.flow.model()),
      nodes(matcher),
      before_(matcher.before.flow),
      after_(matcher.after.flow) {
  if (old_model.graph_count() > 0 && new_model.graph_count() > 0) AreSame(kMainGraph, kMainGraph);
  if (old_model.graph_count() > 1 && new_model.graph_count() > 1) PairGraphs();
}

// Those that share the most nodes first.
void Counterparts::PairGraphs() {
  using Graphs = std::pair<GraphId, GraphId>;
  std::map<Graphs, uint32_t> shared;
  for (const NodeId node : new_model.nodes()) {
    if (nodes.OldOf(node) != kNoNode) ++shared[{old_model[nodes.OldOf(node)].graph, new_model[node].graph}];
  }
  std::vector<std::pair<Graphs, uint32_t>> ranked(shared.begin(), shared.end());
  std::ranges::stable_sort(ranked, std::greater<>(), &std::pair<Graphs, uint32_t>::second);
  for (const auto& [graphs, count] : ranked) AreSame(graphs.first, graphs.second);
  for (const auto& [was, is] : matcher.RootPairs()) AreSame(before_.flow[was].graph, after_.flow[is].graph);
}

bool Counterparts::AreSame(GraphId was, GraphId is) {
  if (NewOf(was) == kNoGraph && OldOf(is) == kNoGraph) {
    before_.partners[Index(was)] = is;
    after_.partners[Index(is)] = was;
    LinkSpareInputs(was, is);
  }
  return NewOf(was) == is;
}

void Counterparts::LinkSpareInputs(GraphId was, GraphId is) {
  const std::span<const ValueId> olds = old_model[old_model[was].inputs], news = new_model[new_model[is].inputs];
  for (size_t i = 0; olds.size() == news.size() && i < news.size(); ++i) {
    const auto old_port = before_.inputs.find(olds[i]), new_port = after_.inputs.find(news[i]);
    if (old_port == before_.inputs.end() || new_port == after_.inputs.end()) continue;
    if (matcher.before.IsLinked(old_port->second) || matcher.after.IsLinked(new_port->second)) continue;
    matcher.Link(old_port->second, new_port->second, Evidence::kStructure);
  }
}

bool Counterparts::AreSame(ValueId was, ValueId is) {
  if (was == kNoValue || is == kNoValue) return was == is;
  const bool is_constant = new_model[is].constant != kNoConstant;
  if (is_constant != (old_model[was].constant != kNoConstant)) return false;
  if (is_constant && !new_model[is].is_variable) return true;
  const matching::Operand old_source = before_.Source(was), new_source = after_.Source(is);
  if ((old_source.from == kNoStep) != (new_source.from == kNoStep)) return false;
  if (new_source.from != kNoStep) return !matching::IsRewired(matcher, old_source, new_source);
  // Two nodes that shared a state must still do so.
  return before_.states.try_emplace(was, is).first->second == is &&
         after_.states.try_emplace(is, was).first->second == was;
}

ValueId Counterparts::OldInputOf(ValueId is) const {
  const StepId step = is == kNoValue ? kNoStep : after_.Source(is).from;
  return step == kNoStep || !matcher.after.IsLinked(step) ? kNoValue : before_.flow[matcher.after.Partner(step)].result;
}

}  // namespace oplens
