#include "core/inference/stored_shapes.h"

#include <algorithm>

#include "core/inference/walker.h"

namespace oplens {
namespace {

using inference::Purpose;
using inference::Walker;

// An empty model with the same types under the same ids, to which inference can add its own.
ModelBuilder CopyOfTypes(const Model& model, const Interrupt& interrupt) {
  ModelBuilder builder(model.dialect(), nullptr, {}, interrupt);
  std::vector<Dim> dims;
  for (const TypeId type : IdRange<TypeId>(0, model.type_count())) {
    dims.clear();
    for (const Dim dim : model[model[type].dims]) {
      dims.push_back(dim.is_named() ? Dim::Named(builder.Intern(model[dim.name()])) : dim);
    }
    builder.InternType(model[type], dims);
  }
  return builder;
}

struct Walked {
  std::vector<Fault> faults;
  bool doubted_a_record;
};

Walked Walk(const Model& model, Purpose purpose, const Interrupt& interrupt) {
  ModelBuilder types = CopyOfTypes(model, interrupt);
  Walker walker(model, types, purpose);
  walker.InferAll();
  walker.InferOtherTopLevelGraphs();
  return {walker.findings().Take(), walker.facts().doubted_a_record()};
}

// An input without dimensions counts, since it may be one of unknown rank.
bool HasDynamicInput(const Model& model) {
  const auto is_dynamic = [&](ValueId input) {
    if (input == kNoValue) return false;
    const Value& value = model[input];
    return value.type != value.initial_type || (value.graph == kMainGraph && model[value.type].dims.count == 0);
  };
  return std::ranges::any_of(
      model.graphs(), [&](GraphId graph) { return std::ranges::any_of(model[model[graph].inputs], is_dynamic); });
}

bool IsMisfit(const Fault& fault) {
  return fault.kind == faults::kOperandRank.name || fault.kind == faults::kOperandShapes.name ||
         fault.kind == faults::kParameterValue.name || fault.kind == faults::kIndexRange.name;
}

}  // namespace

std::vector<Fault> CheckStoredShapes(const Model& model, const Interrupt& interrupt) {
  auto [found, doubted_a_record] = Walk(model, Purpose::kCheck, interrupt);
  if (std::ranges::any_of(found, IsMisfit)) return found;
  if (doubted_a_record) {
    // If the first walk found a fault, this one would repeat it. Only a misfit is new then.
    const auto is_news = [is_first = found.empty()](const Fault& fault) { return is_first || IsMisfit(fault); };
    const std::vector<Fault> as_stored = Walk(model, Purpose::kCheckStored, interrupt).faults;
    if (const auto first = std::ranges::find_if(as_stored, is_news); first != as_stored.end()) {
      found.push_back(
          MakeFault(faults::kUnconfirmedShape, first->node, kNoValue, "going by stored shapes, ", first->message));
    }
  }
  if (!HasDynamicInput(model)) return found;
  // Converters store 1 for every dynamic size, so here only misfits count, and the first explains the others.
  const std::vector<Fault> at_start = Walk(model, Purpose::kCheckStart, interrupt).faults;
  if (const auto first = std::ranges::find_if(at_start, IsMisfit); first != at_start.end()) {
    found.push_back(MakeFault(faults::kStoredSizeMisfit, first->node, kNoValue,
                              "unless the dynamic inputs are resized, ", first->message));
  }
  return found;
}

}  // namespace oplens
