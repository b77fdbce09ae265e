#include "core/validation/validate.h"

#include <algorithm>

#include "core/base/json_fields.h"
#include "core/inference/stored_shapes.h"
#include "core/ir/topology.h"
#include "core/validation/checks.h"

namespace oplens {
namespace validation {

FormatRules::FormatRules(const Model& model) {
  const nlohmann::json* setting = model.dialect().Setting("validation");
  if (!setting) return;
  ExpectKeys(*setting, {"attributes", "private_attribute_prefix", "ordered", "unique_node_names", "nodes_write_tensors",
                        "no_recursion", "scratch_domain", "cycles_through", "unordered_format"});
  checks_attributes = setting->contains("attributes");
  attributes_are_closed = setting->value("attributes", "") == "closed";
  private_attribute_prefix = setting->value("private_attribute_prefix", "");
  nodes_are_ordered = setting->value("ordered", false) && setting->value("unordered_format", "") != model.format();
  node_names_are_unique = setting->value("unique_node_names", false);
  nodes_write_tensors = setting->value("nodes_write_tensors", false);
  forbids_recursion = setting->value("no_recursion", false);
  scratch_domain = setting->value("scratch_domain", "");
  cycles_through = setting->value("cycles_through", std::vector<std::string>());
}

NodeId Context::FirstReader(ValueId value) const {
  const std::span<const NodeId> readers = model.topology().consumers(value);
  return readers.empty() ? kNoNode : readers.front();
}

void Context::PollNow() const {
  if (absl::Status status = interrupt_(); !status.ok()) throw StatusError(std::move(status));
}

}  // namespace validation

absl::StatusOr<std::vector<Fault>> Validate(const Model& model, const Interrupt& interrupt) {
  return CatchStatus([&]() -> absl::StatusOr<std::vector<Fault>> {
    validation::Context context(model, interrupt);
    std::vector<Fault>& faults = context.faults;
    faults.assign(model.noted_faults().begin(), model.noted_faults().end());
    validation::CheckNodes(context);
    validation::CheckGraphs(context);
    validation::CheckTensors(context);
    // Where types are always inferred, opening the model has checked its shapes already.
    if (model.dialect().TextSetting("infers_types") == "for_input_shapes") {
      for (Fault& fault : CheckStoredShapes(model, interrupt)) faults.push_back(std::move(fault));
    }
    for (Fault& fault : faults) {
      if (fault.node != kNoNode || fault.value == kNoValue) continue;
      fault.node = context.FirstReader(fault.value);
      if (fault.node == kNoNode) fault.node = model[fault.value].producer;
    }
    // kNoNode wraps round to the front.
    std::ranges::stable_sort(faults, {}, [](const Fault& fault) -> uint32_t { return Index(fault.node) + 1; });
    return std::move(faults);
  });
}

}  // namespace oplens
