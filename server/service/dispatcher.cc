#include "server/service/dispatcher.h"

#include "oplens/digest.h"
#include "oplens/errors.h"

namespace oplens {
namespace {

constexpr int kAttemptsWhileFileChanges = 3;

// One bad file or request must not take the server down with it.
absl::Status RunGuarded(const Dispatcher& dispatcher, const Method& method, Call& call, Stream& stream) {
  try {
    return CatchStatus([&] { return method.run(dispatcher, call, stream); });
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("a fault in oplens: ", error.what()));
  }
}

// gRPC sends the message twice in headers, once with three bytes for each that is not ASCII, and all headers together
// may take 8 KB.
absl::Status FitToSend(const absl::Status& status) {
  constexpr size_t kLongestMessage = 1200;
  if (status.ok()) return status;
  std::string message = ToUtf8(status.message().substr(0, kLongestMessage));
  if (message.size() > kLongestMessage) message = ToUtf8(string_view(message).substr(0, kLongestMessage));
  if (std::max(status.message().size(), message.size()) > kLongestMessage) message += "...";
  return WithReason({status.code(), message}, ReasonOf(status));
}

}  // namespace

Dispatcher::Dispatcher(Resources& resources, const std::vector<Method>& methods, Hooks hooks)
    : resources_(resources), hooks_(std::move(hooks)) {
  for (const Method& method : methods) methods_.emplace(method.path, method);
}

absl::Status Dispatcher::Run(const Method& method, Stream& stream, Access granted, std::string& subject) const {
  const auto interrupt = [this, &stream] {
    resources_.models.StayInBudget();
    return stream.Interruption();
  };
  for (int attempt = 1;; ++attempt) {
    Call call(resources_, interrupt, granted >= Access::kReadWeights, stream.loan());
    absl::Status status = RunGuarded(*this, method, call, stream);
    const bool can_restart = method.kind == MethodKind::kUnary;  // A stream's messages are gone.
    if (!absl::IsAborted(status) || !can_restart || attempt == kAttemptsWhileFileChanges) {
      subject = call.subject();
      return status.ok() || subject.empty() ? status : About(LabelOf(subject), status);
    }
  }
}

absl::Status Dispatcher::Serve(Stream& stream) const {
  const auto found = methods_.find(stream.path());
  if (found == methods_.end()) return absl::UnimplementedError("this server has no such method");
  const Method& method = found->second;
  const auto start = std::chrono::steady_clock::now();
  std::string subject;
  const absl::StatusOr<Caller> caller = hooks_.identify ? hooks_.identify(stream) : Caller();
  absl::Status status = caller.status();
  if (status.ok() && caller->access < method.access) {
    status = WithReason(absl::PermissionDeniedError("these credentials are read-only"), v1::ERROR_REASON_READ_ONLY);
  }
  if (status.ok()) status = Run(method, stream, caller->access, subject);
  resources_.models.StayInBudget();
  const string_view name = stream.path().substr(stream.path().rfind('/') + 1);
  if (hooks_.observe) {
    hooks_.observe({name, method.access, caller.ok() ? string_view(caller->name) : "", subject, status,
                    std::chrono::steady_clock::now() - start});
  }
  return FitToSend(status);
}

}  // namespace oplens
