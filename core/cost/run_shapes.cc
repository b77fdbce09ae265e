#include "core/cost/run_shapes.h"

#include <nlohmann/json.hpp>

#include "core/cost/runs.h"
#include "core/inference/input_shapes.h"
#include "core/ir/fault_kinds.h"
#include "core/ir/tensor_data.h"

namespace oplens {
namespace {

// Absent unless the first dimension alone is open, and there is a size for it.
std::optional<std::vector<int64_t>> WithDefaultBatch(const Model& model, ValueId input) {
  const std::span<const Dim> open = model[model.type(input).dims],
                             stored = model[model[model[input].initial_type].dims];
  const nlohmann::json* fallback = model.dialect().Setting("default_batch");
  if (open.empty() || !std::ranges::all_of(open.subspan(1), &Dim::is_number)) return std::nullopt;
  const bool is_stored = stored.size() == open.size() && stored.front().is_number();
  if (!is_stored && !fallback) return std::nullopt;
  std::vector<int64_t> shape = {is_stored ? stored.front().number() : fallback->get<int64_t>()};
  for (const Dim dim : open.subspan(1)) shape.push_back(dim.number());
  return shape;
}

InputShapes DefaultInputShapes(const Model& model) {
  InputShapes all;
  for (const EntryPoint& entry : EntryPoints(model)) {
    InputShapes shapes;
    const auto can_be_fixed = [&](ValueId input) {
      if (ElementCount(model, model[input].type)) return true;
      const std::optional<std::vector<int64_t>> shape = WithDefaultBatch(model, input);
      return shape && shapes.try_emplace(std::string(model[model[input].name]), *shape).second;
    };
    if (std::ranges::all_of(entry.inputs, can_be_fixed)) all.merge(shapes);
  }
  return all;
}

bool HasRunShapes(const Model& model, std::span<const Fault> found) {
  if (!RunShapes::NeedsFaults(model)) return true;
  const auto is_stale = [](const Fault& fault) {
    return fault.kind == faults::kRecordedShape.name || fault.kind == faults::kRecordedOutputShape.name;
  };
  // What shows as a scalar may be of an unknown rank.
  std::vector<bool> is_whole;
  for (const TypeId type : IdRange<TypeId>(0, model.type_count())) {
    is_whole.push_back(model[type].dims.count > 0 && ElementCount(model, type));
  }
  const auto is_stored = [&](ValueId value) {
    return model[value].producer == kNoNode || is_whole[Index(model[value].type)];
  };
  return std::ranges::none_of(found, is_stale) && std::ranges::all_of(model.values(), is_stored);
}

}  // namespace

bool RunShapes::NeedsFaults(const Model& model) { return model.dialect().TextSetting("infers_types") != "always"; }

absl::StatusOr<RunShapes> RunShapes::Of(const Model& model, std::span<const Fault> faults, const Interrupt& interrupt) {
  RunShapes shapes{.assumed = DefaultInputShapes(model)};
  if (shapes.assumed.empty() && HasRunShapes(model, faults)) return shapes;
  return CatchStatus([&]() -> absl::StatusOr<RunShapes> {
    ModelBuilder builder(model, interrupt);
    // This fails only if inputs cannot be told apart by name.
    if (!inference::FixInputShapes(builder, shapes.assumed).ok()) return RunShapes();
    InferValues(builder);
    OPLENS_TRY(inferred, std::move(builder).Finish());
    shapes.model = inferred;
    return shapes;
  });
}

}  // namespace oplens
