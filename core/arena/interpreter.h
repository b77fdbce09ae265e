#pragma once

#include "core/arena/quantity.h"

namespace oplens {

// What one kernel takes from the arena. docs/maintainers/arena.md describes the keys that these members are read from.
struct KernelMemory {
  // A part of its preparation.
  struct Step {
    // An operand's element type, or an attribute's text, must be among `values`.
    struct Condition {
      std::optional<OperandName> operand;
      std::string attribute;
      std::vector<std::string> values;
    };

    bool AppliesTo(const StoredSizes& sizes, NodeId node) const;

    std::vector<Condition> when;
    std::optional<Quantity> if_positive;
    std::vector<OperandName> borrow;  // It asks for their descriptions, which last until the node is prepared.
    std::vector<Quantity> keep;       // For as long as the interpreter lives.
    std::optional<Quantity> times;    // Of `keep`.
    std::vector<Quantity> scratch;    // While the node runs.
    std::optional<Quantity> resize;   // The elements that it gives its first output, whatever the file stores.
  };

  std::optional<Quantity> options;  // The parsed options.
  Quantity options_alignment{"4"};
  std::vector<Quantity> state;  // Kept before any node is prepared.
  std::vector<Step> steps;
  std::vector<std::string> graphs;    // The attributes that name the graphs which it runs, in the planner's order.
  std::vector<std::string> variable;  // The attributes that name the variable whose handle it yields from its state.
  bool assigns_variable = false;      // Its inputs are a handle and a value.
};

// The sizes of the interpreter's own records.
struct InterpreterRecords {
  Quantity allocator, variable_table, variable, options_allocator, graph, tensor, node;
  Quantity description, quantization, scratch_request, spare_scratch_requests, planned_tensor, planner_entry, pointer;
};

// A runtime that takes all its memory from one arena and whose kernels are registered one by one. It is read from a
// file of data/, which a profile names.
struct Interpreter {
  struct Kernel {
    std::string registration;  // The resolver's method that adds it.
    const KernelMemory* memory = nullptr;
  };
  // Source text, with `$name` for what is filled in.
  struct ResolverText {
    std::string file, call, custom_declaration, custom_call;
  };

  // Null for an op that the file does not describe.
  const Kernel* Find(const Model& model, const Op& op) const;

  std::string kernels_described;  // "the reference kernels".
  uint64_t alignment = 1;
  std::string plan_property;                    // The metadata that holds an offline plan.
  std::vector<std::string> unsized_properties;  // Metadata that makes the kernels need more than is described.
  StoredSizes::Widths widths;
  InterpreterRecords records;
  ResolverText resolver;
  absl::flat_hash_map<std::string, Kernel> kernels;
  std::vector<KernelMemory> memories;
};

// Parsed on first use, and then kept. NotFound if data/ has no such file.
absl::StatusOr<const Interpreter*> FindInterpreter(string_view name);

}  // namespace oplens
