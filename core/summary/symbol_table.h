#pragma once

#include <vector>

#include "core/ir/model.h"

namespace oplens {

enum class EntryKind : uint8_t {
  kOperator,
  kInput,
  kConstant,
  kVariable,
  kOmitted,
  kMadeUpConstant,  // An operand that the operator gives as an option instead.
  kResult,
  kOutput,
};

// A node of the listing: an operator, or a virtual node.
struct Entry {
  EntryKind kind = EntryKind::kOperator;
  GraphId graph = kMainGraph;
  NodeId node = kNoNode;     // The operator, or the one that this virtual node serves.
  ValueId value = kNoValue;  // What a virtual node stands for.
  uint32_t port = 0;         // Which input, output or result it is.
};

enum class EntryId : uint32_t {};
inline constexpr EntryId kNoEntry{UINT32_MAX};

// Numbers each graph's nodes `%0`, `%1`, ...: inputs, constants, operators in file order, then outputs. An operator
// comes after the virtual nodes for its omitted operands, and before those for its results.
class SymbolTable {
 public:
  explicit SymbolTable(const Model& model);

  const Model& model() const { return model_; }
  uint32_t size() const { return entries_.size(); }
  const Entry& operator[](EntryId id) const { return entries_[Index(id)]; }

  EntryId first(GraphId graph) const { return EntryId{graph_starts_[Index(graph)]}; }
  EntryId Of(NodeId node) const { return of_node_[Index(node)]; }
  // kNoEntry for a value that nothing supplies.
  EntryId Of(ValueId value) const { return value == kNoValue ? kNoEntry : of_value_[Index(value)]; }

  // "%3"; "%0:3" for an entry of graph 0 seen from a graph nested in it; "(null)" for kNoEntry.
  std::string Symbol(EntryId id, GraphId seen_from) const;

  // The option that stands in for the node's last operand when the file leaves that out; null if there is none.
  const Attribute* MadeUpOperand(NodeId node) const;

  size_t bytes() const { return entries_.bytes() + (of_node_.size() + of_value_.size()) * sizeof(EntryId); }

 private:
  void AddValue(const Entry& entry);
  void AddOperator(NodeId node);

  const Model& model_;
  Pool<Entry> entries_;
  std::vector<uint32_t> graph_starts_;
  std::vector<EntryId> of_node_;
  std::vector<EntryId> of_value_;
  std::vector<string_view> made_up_options_;  // By op.
};

}  // namespace oplens
