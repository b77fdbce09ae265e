#pragma once

#include <atomic>
#include <memory>

#include "core/ir/model_builder.h"

namespace oplens {

struct Limits {
  uint64_t memory_bytes = 0;  // Above what the process has at the start. 0 means no budget.
  ModelLimits model;
  uint32_t loads = 2;      // At once, of large files; as many again of small ones.
  uint32_t waiting = 256;  // Calls that load or analyse a model, or wait to.
  uint32_t uploads = 16;
  uint32_t watches = 128;
  uint32_t stall_seconds = 30;  // How long an upload may send nothing.
};

// Bounds how many calls of one kind run at once, and so how many threads they can keep from other calls.
class Quota {
 public:
  // Is given back when it ends.
  using Permit = std::unique_ptr<Quota, void (*)(Quota*)>;

  Quota(uint32_t most, string_view what) : most_(most), what_(what) {}

  absl::StatusOr<Permit> Take() {
    Permit permit(this, [](Quota* quota) { --quota->taken_; });
    if (++taken_ <= most_) return permit;
    return absl::ResourceExhaustedError(absl::StrCat("the server is at its limit of ", most_, " ", what_));
  }
  uint32_t taken() const { return taken_; }

 private:
  const uint32_t most_;
  const string_view what_;
  std::atomic<uint32_t> taken_ = 0;
};

}  // namespace oplens
