#pragma once

#include <nlohmann/json_fwd.hpp>
#include <variant>

#include "core/cost/expression.h"
#include "core/cost/open_sizes.h"

namespace oplens {

// A count that a rule gives for one node.
struct Counted {
  Formula count;
  ValueId shapeless = kNoValue;  // The operand whose shape left the count unknown, if one did.
};

// A count in terms of a node's operands and attributes, as docs/maintainers/cost.md describes it: one expression, or a
// list of cases of which the first that applies counts.
class NodeFormula {
 public:
  // Throws StatusError for a mistake in `rule`.
  NodeFormula(const OpSchema& schema, const nlohmann::json& rule);

  Counted Of(const Model& model, NodeId node, OpenSizes& sizes) const;

 private:
  // An operand or an attribute, and the dimensions or items of it that are multiplied.
  struct Reference {
    std::string attribute;  // Empty for an operand.
    bool is_output = false;
    bool is_optional = false;
    uint32_t position = 0;
    std::optional<int> first;  // As in Python's `first:end`.
    std::optional<int> end;
    bool is_single = false;  // `first` must exist.
    std::string axes;        // The attribute that lists the dimensions, instead of `first` and `end`.
  };
  struct Condition {
    Reference subject;
    std::variant<bool, int64_t, std::string> wanted;
  };
  struct Case {
    std::vector<Condition> conditions;
    Expression count;
    std::vector<Reference> references;  // For each of its names.
  };
  class Reader;

  static Reference ParseReference(const OpSchema& schema, string_view text);
  void AddCase(const OpSchema& schema, const nlohmann::json& when, const std::string& count);

  std::vector<Case> cases_;
};

}  // namespace oplens
