#pragma once

#include <absl/container/flat_hash_map.h>

#include "core/base/interrupt.h"
#include "core/diff/change.h"
#include "core/lineage/constant_reader.h"

namespace oplens {

// Compares the constants of two models a block at a time, so that memory does not grow with their size.
class WeightComparer {
 public:
  WeightComparer(const Model& old_model, const Model& new_model, const Interrupt& interrupt)
      : old_model_(old_model),
        new_model_(new_model),
        old_reader_(old_model),
        new_reader_(new_model),
        interrupt_(interrupt) {}

  // How two constants of one type differ, in words; empty if they do not, or if they cannot be read. Throws
  // StatusError when interrupted.
  std::string Compare(ConstantId old_id, ConstantId new_id);

  // The side files that hold values from outside the graph, such as a checkpoint, by their bytes.
  Changes CompareStateFiles(bool ignores_weights);

  // Any bytes of the two models' own files. Throws StatusError.
  bool AreEqual(ByteRange was, ByteRange is);

  // How many could not be read, and why the first could not.
  uint32_t unread_count() const { return unread_count_; }
  const absl::Status& first_failure() const { return first_failure_; }

 private:
  struct Tally;

  void NoteUnread(const absl::Status& status);
  absl::StatusOr<std::string> CompareAnew(ConstantId old_id, ConstantId new_id);
  bool AreComparedByElement(const Constant& was, const Constant& is) const;
  absl::StatusOr<Tally> CompareBytes(const Constant& was, const Constant& is);
  absl::StatusOr<bool> HaveSamePositions(const Sparsity& was, const Sparsity& is);

  const Model &old_model_, &new_model_;
  matching::ConstantReader old_reader_, new_reader_;
  const Interrupt& interrupt_;
  absl::flat_hash_map<std::pair<ConstantId, ConstantId>, std::string> known_;  // Large ones, which may be shared.
  absl::flat_hash_map<std::tuple<uint64_t, uint64_t, uint64_t>, bool> known_ranges_;
  uint32_t unread_count_ = 0;
  absl::Status first_failure_;
};

}  // namespace oplens
