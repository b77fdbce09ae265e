#pragma once

#include "oplens/lending.h"
#include "server/local/loan_plan.h"

namespace oplens::cli {

// Sends a server those bytes of a model on this machine that its LoanPlan allows.
class LentModel {
 public:
  // `with_weights` lends all that the model uses.
  static absl::StatusOr<LentModel> Read(const std::string& argument, bool with_weights);

  const LoanPlan& plan() const { return plan_; }
  // What SendTo sends, as lines for the user.
  std::vector<std::string> Summary() const;

  // Announces it, and sends its graph with the constants that nearly every question reads.
  absl::Status SendTo(LendingStream& stream) const;
  bool MayAlsoSend(const v1::LentRanges& missing) const;
  absl::Status AlsoSend(const v1::LentRanges& missing, LendingStream& stream) const;

 private:
  absl::Status Send(size_t part, std::span<const ByteRange> ranges, bool is_blank, LendingStream& stream,
                    absl::FunctionRef<void(uint64_t)> progress) const;

  std::string name_;
  LoanPlan plan_;
  bool with_weights_ = false;
};

}  // namespace oplens::cli
