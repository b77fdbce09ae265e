#pragma once

#include <absl/strings/str_cat.h>

#include <string>
#include <vector>

#include "core/base/interrupt.h"
#include "core/validation/fault.h"

namespace oplens::validation {

// A dialect's `validation` setting, which docs/maintainers/validation.md describes. A rule that it does not state is
// not checked.
struct FormatRules {
  explicit FormatRules(const Model& model);

  bool checks_attributes = false;
  bool attributes_are_closed = false;
  std::string private_attribute_prefix;
  bool nodes_are_ordered = false;
  bool node_names_are_unique = false;
  bool nodes_write_tensors = false;
  bool forbids_recursion = false;
  std::string scratch_domain;
  std::vector<std::string> cycles_through;
};

// What every check works on.
class Context {
 public:
  Context(const Model& model, const Interrupt& interrupt) : model(model), rules(model), interrupt_(interrupt) {}

  template <typename... Parts>
  void Add(const FaultKind& kind, NodeId node, ValueId value, const Parts&... parts) {
    faults.push_back(MakeFault(kind, node, value, parts...));
  }
  std::string Name(ValueId value) const { return Quoted(model[model[value].name]); }
  // The first node that reads the value; kNoNode if none does.
  NodeId FirstReader(ValueId value) const;

  // For each step of a long loop. Throws StatusError when the work is no longer wanted.
  void Poll(uint32_t step) const {
    if (step % (1 << 14) == 0) PollNow();
  }

  const Model& model;
  const FormatRules rules;
  std::vector<Fault> faults;

 private:
  void PollNow() const;

  const Interrupt& interrupt_;
};

// Each node against its op: the opset, operands, attributes and types.
void CheckNodes(Context& context);
// What is read and written, and in which order; names; calls.
void CheckGraphs(Context& context);
// Stored shapes, quantization, data and side files.
void CheckTensors(Context& context);

}  // namespace oplens::validation
