#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>

#include "core/readers/tflite/options.h"
#include "core/readers/tflite/tensors.h"

namespace oplens::tflite {

// Turns operators into nodes, and operator codes into ops.
class OperatorReader {
 public:
  OperatorReader(const ModelFile& file, const DialectEncoding& dialect, const TensorReader& tensors);

  void Read(const Table& op, GraphId graph);
  // Runtimes look up every code of the file, so the model keeps those that no operator uses, too.
  void AddUnusedCodes();

 private:
  struct KnownOp {
    OpId id;
    std::optional<OptionsReader> options;  // Absent for an op that the catalog lacks, or that no operator has used.
  };

  KnownOp& OpAt(uint32_t code_index);
  KnownOp& Known(const Op& op);
  NodeId NextNode() const { return NodeId{builder_.model().node_count()}; }
  Op Describe(const Table& code) const;
  Slice<ValueId> ReadOperands(const Table& op, FieldId field, Node& node);
  void NoteStrayOptions(const Table& op, const Op& kind);
  void ReadIntermediates(const Table& op, GraphId graph);

  const ModelFile& file_;
  ModelBuilder& builder_;
  const DialectEncoding& dialect_;
  const TensorReader& tensors_;
  const Tables codes_;
  std::deque<KnownOp> ops_;
  std::vector<KnownOp*> by_code_index_;
  // Files that tools have merged list a code more than once.
  absl::flat_hash_map<std::tuple<StringId, StringId, int32_t>, KnownOp*> by_identity_;
  std::vector<ValueId> operands_;
};

}  // namespace oplens::tflite
