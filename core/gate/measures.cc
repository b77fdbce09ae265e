#include "core/gate/measures.h"

#include "core/cost/cost.h"
#include "core/summary/overview.h"

namespace oplens {
namespace {

using Figure = std::optional<uint64_t>;

Figure FileBytes(const Model& model) {
  uint64_t bytes = model.files()->main().size();
  for (const FileSet::SideFile& side : model.files()->side_files()) {
    if (!side.status.ok() || !side.stamp) return std::nullopt;
    bytes += side.stamp->size;
  }
  return bytes;
}

constexpr string_view kFixShapes = "; if an input is dynamic, give its shape";

constexpr ModelMeasure kMeasures[] = {
    {"max_nodes", "nodes", [](const Model& model) -> Figure { return model.node_count(); }},
    {"max_file_bytes", "bytes in its files", FileBytes},
    {"max_constant_bytes", "bytes of constants",
     [](const Model& model) -> Figure { return Overview(model).constants.stored_bytes; }},
    {"max_parameters", "parameters", [](const Model& model) { return ModelCost(model).parameters.value(); }},
    {"max_macs", "multiply-accumulates", [](const Model& model) { return ModelCost(model).macs.value(); }, kFixShapes},
    {"max_activation_bytes", "bytes of activations at peak",
     [](const Model& model) { return ModelCost(model).peak_activation_bytes.value(); }, kFixShapes},
};

}  // namespace

std::span<const ModelMeasure> ModelMeasures() { return kMeasures; }

}  // namespace oplens
