#pragma once

#include "core/base/interrupt.h"
#include "core/base/status.h"

namespace oplens {

// Counts work, and now and then asks whether to stop, which it does by throwing StatusError.
class WorkMeter {
 public:
  explicit WorkMeter(Interrupt interrupt = NeverInterrupt) : interrupt_(std::move(interrupt)) {}

  void Tick(size_t work = 1) {
    work_ += work;
    if (work_ < kStride) return;
    work_ = 0;
    if (absl::Status status = Check(); !status.ok()) throw StatusError(std::move(status));
  }
  absl::Status Check() const { return interrupt_(); }

 private:
  static constexpr size_t kStride = 1 << 14;
  Interrupt interrupt_;
  size_t work_ = 0;
};

}  // namespace oplens
