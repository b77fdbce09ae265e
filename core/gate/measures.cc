#include "core/gate/measures.h"

#include <absl/functional/function_ref.h>

#include "core/gate/firmware.h"
#include "core/ir/fault_kinds.h"
#include "core/summary/overview.h"

namespace oplens {
namespace {

std::string FirstGap(const Model& model, std::span<const CostGap> gaps) {
  return gaps.empty() ? "" : GapText(model, gaps.front());
}

// Why the files do not hold all the weights that the model names, as when one is a Git LFS pointer; empty if they do.
std::string MissingData(const Measurable& subject) {
  constexpr std::array kLacks = {faults::kShortData,  faults::kShortUnusedData, faults::kShortSideFile,
                                 faults::kLfsPointer, faults::kDanglingBuffer,  faults::kUndefinedInput};
  for (const Fault& fault : subject.faults) {
    if (std::ranges::count(kLacks, fault.kind, &FaultKind::name) > 0) return fault.message;
  }
  uint64_t side_bytes = 0;
  for (const FileSet::SideFile& side : subject.model.files()->side_files()) {
    if (!side.status.ok() || !side.stamp) return absl::StrCat("\"", side.location, "\" cannot be read");
    side_bytes += side.stamp->size;
  }
  return side_bytes < subject.cost.variable_bytes.least() ? "the values of its variables are not beside it" : "";
}

Measurement IfDataIsThere(const Measurable& subject, Amount amount) {
  std::string missing = MissingData(subject);
  return {missing.empty() ? amount : Amount::AtLeast(amount.least()), std::move(missing)};
}

Measurement FileBytes(const Measurable& subject) {
  Amount bytes = subject.model.files()->main().size();
  for (const FileSet::SideFile& side : subject.model.files()->side_files()) {
    if (side.status.ok() && side.stamp) bytes += side.stamp->size;
  }
  return IfDataIsThere(subject, bytes);
}

Measurement ConstantBytes(const Measurable& subject) {
  Amount bytes = Overview(subject.model).constants.stored_bytes;
  bytes += subject.cost.variable_bytes;
  return bytes.is_known() ? IfDataIsThere(subject, bytes) : Measurement{bytes, "the size of a variable is not stated"};
}

Measurement Parameters(const Measurable& subject) {
  const RunCost& whole = subject.cost.whole;
  if (!whole.parameters.is_known()) return {whole.parameters, FirstGap(subject.model, whole.gaps.parameters)};
  return IfDataIsThere(subject, whole.parameters);
}

// A limit holds for every way to run the model.
Measurement LargestRun(const Measurable& subject, absl::FunctionRef<Measurement(const RunCost&)> measure) {
  Measurement largest;
  for (const RunCost& run : subject.cost.runs) {
    const Measurement own = measure(run);
    const bool is_named = run.signature && subject.cost.runs.size() > 1;
    const std::string scope = is_named ? absl::StrCat(" in signature \"", run.signature->name, "\"") : "";
    if (own.amount.least() > largest.amount.least()) largest.scope = scope;
    if (largest.amount.is_known() && !own.amount.is_known()) {
      largest.why_unknown = absl::StrCat(scope.empty() ? "" : scope.substr(1) + ", ", own.why_unknown);
    }
    largest.amount = Larger(largest.amount, own.amount);
  }
  if (!subject.assumed_shapes.empty()) absl::StrAppend(&largest.scope, " for ", subject.assumed_shapes);
  return largest;
}

Measurement Macs(const Measurable& subject) {
  return LargestRun(subject, [&](const RunCost& run) -> Measurement {
    if (!run.macs.is_known()) return {run.macs.amount(), FirstGap(subject.model, run.gaps.macs)};
    return {run.macs.amount(), absl::StrCat("it is ", run.macs.Text(), "; ", run.how_to_fix_shapes)};
  });
}

Measurement ActivationBytes(const Measurable& subject) {
  return LargestRun(subject, [&](const RunCost& run) -> Measurement {
    return {run.peak_activation_bytes, FirstGap(subject.model, run.gaps.activations)};
  });
}

constexpr ModelMeasure kMeasures[] = {
    {"max_nodes", "nodes", [](const Measurable& subject) { return Measurement{subject.model.node_count()}; }},
    {"max_file_bytes", "bytes in its files", FileBytes},
    {"max_constant_bytes", "bytes of constants", ConstantBytes},
    {"max_parameters", "parameters", Parameters},
    {"max_macs", "multiply-accumulates", Macs},
    {"max_activation_bytes", "bytes of activations at peak", ActivationBytes},
    {"max_arena_bytes", "bytes of tensor arena", ArenaBytes},
};

}  // namespace

std::span<const ModelMeasure> ModelMeasures() { return kMeasures; }

}  // namespace oplens
