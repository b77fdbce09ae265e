#include "core/support/facts/neighbours.h"

#include "core/support/pruning.h"

namespace oplens {
namespace {

ValueId First(std::span<const ValueId> values) { return values.empty() ? kNoValue : values.front(); }

NodeId SoleReaderOf(const Subject& s, ValueId value) {
  return value == kNoValue ? kNoNode : s.pruning->SoleReader(value);
}

bool OnlyMovesOnes(const Model& model, NodeId node) {
  const ValueId input = First(model.inputs(node));
  const ValueId output = First(model.outputs(node));
  if (input == kNoValue || output == kNoValue) return false;
  const auto without_ones = [&](ValueId value) {
    return model[model.type(value).dims] | std::views::filter([](Dim dim) { return dim != Dim::Number(1); });
  };
  return std::ranges::equal(without_ones(input), without_ones(output));
}

bool IsListed(const Subject& s, NodeId node) {
  return std::ranges::any_of(OpKeys(s.model, s.model.op(node)),
                             [&](const std::string& key) { return s.profile.ops.contains(key); });
}

template <typename Step>
Neighbours Walk(const Subject& s, Step step) {
  const NodeId next = step(s.node);
  Neighbours way = {next};
  if (next != kNoNode && OnlyMovesOnes(s.model, next) && IsListed(s, next)) way.push_back(step(next));
  return way.back() == kNoNode ? Neighbours() : way;
}

}  // namespace

Neighbours SoleSource(const Subject& subject) {
  const Model& model = subject.model;
  return Walk(subject, [&](NodeId from) {
    const ValueId input = First(model.inputs(from));
    return SoleReaderOf(subject, input) != kNoNode ? model[input].producer : kNoNode;
  });
}

Neighbours SoleReader(const Subject& subject) {
  return Walk(subject, [&](NodeId from) { return SoleReaderOf(subject, First(subject.model.outputs(from))); });
}

}  // namespace oplens
