#pragma once

#include <absl/container/flat_hash_set.h>

#include "core/readers/pte/values.h"

namespace oplens::pte {

// What the methods of one program share.
struct Program {
  OpId FindOp(string_view domain, string_view name);

  FileImage& image;
  ModelBuilder& builder;
  Table root{image, 0};
  Segments segments{image, root};
  absl::flat_hash_map<std::pair<std::string, std::string>, OpId> ops;
  absl::flat_hash_map<string_view, ConstantId> named_constants;
  uint64_t bytes_searched = 0;  // Of delegates' data.
};

// Reads one method as a graph, with a node for each instruction.
class MethodReader {
 public:
  MethodReader(Program& program, const Table& plan);

  void Read();

 private:
  struct Call {
    OpId op;
    std::vector<ValueId> inputs;
    std::vector<int32_t> results;  // Slots.
    std::vector<Attribute> attributes;
    std::vector<NodeId> size_producers;
    StringId gap = kEmptyString;
  };

  void FindStates(const Tables& instructions);
  Call ReadInstruction(const Table& instruction);
  Call ReadKernelCall(const Table& call);
  Call ReadDelegateCall(const Table& call);
  std::vector<int32_t> Arguments(const Table& call) const;
  std::vector<int32_t> TakeResults(string_view op, std::vector<int32_t>& arguments) const;
  std::optional<std::vector<const AttributeSchema*>> FitToSchema(const OpSchema& schema,
                                                                 std::span<const int32_t> arguments) const;
  bool HoldsTensors(int32_t slot) const {
    return slots_.KindOf(slot) == Slots::Kind::kTensor || slots_.IsTensorList(slot);
  }
  void AddNamedWeights(ByteRange compiled, Call& call);
  void AddNode(Call call);

  Program& program_;
  ModelBuilder& builder_;
  Table plan_;
  GraphId graph_;
  Slots slots_;
  absl::flat_hash_set<int32_t> states_;  // Slots that some kernel updates in place.
  absl::flat_hash_map<string_view, ValueId> named_values_;
};

}  // namespace oplens::pte
