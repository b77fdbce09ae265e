#include "core/arena/lifetimes.h"

namespace oplens {

Lifetimes::Lifetimes(const Model& model, std::span<const KernelMemory* const> kernels)
    : model_(model), kernels_(kernels), values_(model.value_count()), nodes_(model.node_count()) {
  Mark(kMainGraph, 0);
}

void Lifetimes::Create(std::span<const ValueId> values) {
  for (const ValueId value : values) {
    if (value != kNoValue && values_[Index(value)].first == kNever) values_[Index(value)].first = now();
  }
}

void Lifetimes::Use(std::span<const ValueId> values) {
  // A graph is walked once for each node that runs it, so nesting multiplies the work.
  constexpr uint64_t kMostVisits = 1 << 25;
  visits_ += values.size() + 1;
  if (visits_ > kMostVisits) ThrowUnknownArena("its graphs run each other too many times to follow");
  for (const ValueId value : values) {
    if (value != kNoValue) values_[Index(value)].last = now();
  }
}

void Lifetimes::Mark(GraphId graph, int depth) {
  constexpr int kDeepest = 64;
  if (depth > kDeepest) ThrowUnknownArena("a graph runs itself, or graphs are nested more than ", kDeepest, " deep");
  Create(model_[model_[graph].inputs]);
  Use(model_[model_[graph].inputs]);
  for (const NodeId node : model_.nodes(graph)) {
    steps_.push_back(node);
    Create(model_.outputs(node));
    Range& own = nodes_[Index(node)];
    if (own.first == kNever) own.first = now();
    for (const std::string& name : kernels_[Index(model_[node].op)]->graphs) {
      const Attribute* body = model_.FindAttribute(node, name);
      if (!body || body->kind != AttributeKind::kGraph) {
        ThrowUnknownArena(model_.Address(node), " runs a graph that does not exist");
      }
      steps_.push_back(node);
      Mark(static_cast<GraphId>(body->word), depth + 1);
    }
    Use(model_.inputs(node));
    Use(model_.outputs(node));
    own.last = now();
  }
  Create(model_[model_[graph].outputs]);
  Use(model_[model_[graph].outputs]);
}

}  // namespace oplens
