#pragma once

#include <absl/container/inlined_vector.h>

#include "oplens/v1/value.pb.h"
#include "server/models/resources.h"

namespace oplens {

class Loan;

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;

// What a handler may use during one call.
class Call {
 public:
  Call(Resources& resources, Interrupt interrupt, bool may_read_weights = true, Loan* loan = nullptr)
      : resources_(resources), interrupt_(std::move(interrupt)), may_read_weights_(may_read_weights), loan_(loan) {}

  // The model stays alive until the call ends, even if it is evicted or replaced meanwhile.
  absl::StatusOr<const LoadedModel*> Open(const std::string& name, const Repeated<v1::InputShape>& input_shapes = {});

  // Runs `work` when there is memory for all that it needs of these models; see WorkQueue. It may be run several times.
  // The models that it opens stay alive only until it returns. The dispatcher does this for every unary call.
  absl::Status RunInTurn(absl::FunctionRef<std::vector<Location>()> models, absl::FunctionRef<absl::Status()> work);
  // Where those of the models are that can be found.
  std::vector<Location> Locate(std::span<const std::string> names) const;

  // Stands for all the models opened so far, in the key of something cached.
  std::string OpenedKey() const;
  bool has_opened() const { return has_opened_; }

  // The models that the client has lent; null if none.
  Loan* loan() const { return loan_; }
  bool IsLent(const std::string& name) const;
  // Takes all that the request names. If each is the caller's own, so are their weights.
  void NoteModels(std::span<const std::string> names);
  // PERMISSION_DENIED without the right to read weights. `what` says how the answer would show them.
  absl::Status CheckMayReadWeights(string_view what) const;

  BackendLibrary& backends() const { return resources_.backends; }
  Resources& resources() const { return resources_; }
  const Interrupt& interrupt() const { return interrupt_; }

  // The name of the model opened last, which an error is said of.
  const std::string& subject() const { return subject_; }
  void set_subject(std::string name) { subject_ = std::move(name); }

  // The start of the reply, already serialised; see MoveToList.
  std::string& listed() { return listed_; }

 private:
  Resources& resources_;
  Interrupt interrupt_;
  bool may_read_weights_;
  Loan* loan_;
  bool has_opened_ = false;
  std::string subject_;
  std::string listed_;
  absl::InlinedVector<std::shared_ptr<const LoadedModel>, 2> opened_;
};

}  // namespace oplens
