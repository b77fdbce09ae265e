#include "core/gate/measures.h"

#include "core/summary/overview.h"

namespace oplens {
namespace {

using Amount = std::optional<uint64_t>;

Amount FileBytes(const Model& model) {
  uint64_t bytes = model.files()->main().size();
  for (const FileSet::SideFile& side : model.files()->side_files()) {
    if (!side.status.ok() || !side.stamp) return std::nullopt;
    bytes += side.stamp->size;
  }
  return bytes;
}

constexpr ModelMeasure kMeasures[] = {
    {"max_nodes", "nodes", [](const Model& model) -> Amount { return model.node_count(); }},
    {"max_file_bytes", "bytes in its files", FileBytes},
    {"max_constant_bytes", "bytes of constants",
     [](const Model& model) -> Amount { return Overview(model).constants.stored_bytes; }},
};

}  // namespace

std::span<const ModelMeasure> ModelMeasures() { return kMeasures; }

}  // namespace oplens
