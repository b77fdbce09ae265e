#pragma once

#include "core/support/selector.h"

// A profile's `rewrites`, `folds` and `lowerings`.
namespace oplens {

struct RewriteKind;

// Nodes that the runtime computes before the first run, so that their results count as constants.
struct Fold : Selector {
  uint8_t bit = 0;     // Of its name in Profile::fold_names.
  bool taken = false;  // The backend takes such a node whatever the rules say.

  bool operator==(const Fold&) const = default;
};

// The attributes of a new node, each with the facts of the old node that make up its value.
using NewAttributes = std::vector<std::pair<std::string, std::vector<Measure>>>;

// A change that the runtime makes to the graph. Its kind says which of the members after `if_taken` it reads.
struct Rewrite : Selector {
  // A neighbour in a chain of nodes.
  struct Link : Selector {
    bool is_optional = false;

    bool operator==(const Link&) const = default;
  };

  std::string id;
  std::string says;
  const RewriteKind* kind = nullptr;
  UpstreamSource source;
  bool if_taken = false;               // It is made after judging, and only to nodes that the backend takes.
  std::vector<std::string> if_faults;  // If there are any, it is made only to a file with a fault of these kinds.
  bool if_shapes_given = false;        // It is made only if the caller fixed the shapes of some inputs.
  bool any_inputs = false;
  std::vector<Link> before;  // From the selected node outwards.
  std::vector<Link> after;
  std::string into;  // The new node's op.
  NewAttributes attributes;
  ElementType from = ElementType::kUnknown;
  ElementType to = ElementType::kUnknown;
  std::vector<std::string> type_of;  // Names of attributes and inputs.

  bool operator==(const Rewrite&) const = default;
};

// What a node becomes.
struct Lowering : Selector {
  // A type by name, or operands of the node that is being lowered.
  using Operand = std::variant<std::string, OperandRef>;
  struct Step {
    std::string op;         // Of the dialect Profile::lowers_to, unqualified.
    bool is_typed = false;  // Only typed steps are judged and lowered further; the others are just names.
    std::vector<Operand> inputs;
    std::vector<Operand> outputs;
    NewAttributes attributes;

    bool operator==(const Step&) const = default;
  };

  // The first kMain that fits is used, with all others that fit before or after it.
  enum class Role : uint8_t { kMain, kBefore, kAfter };

  Role role = Role::kMain;
  std::vector<Step> steps;

  // Then it only says what the backend calls the node, and changes nothing.
  bool is_label() const { return !steps.empty() && std::ranges::none_of(steps, &Step::is_typed); }
  bool operator==(const Lowering&) const = default;
};

}  // namespace oplens
