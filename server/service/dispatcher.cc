#include "server/service/dispatcher.h"

#include "oplens/digest.h"

namespace oplens {
namespace {

constexpr int kAttemptsWhileFileChanges = 3;

// One bad file or request must not take the server down with it.
absl::Status RunGuarded(const Method& method, Call& call, Stream& stream) {
  try {
    return CatchStatus([&] { return method.run(call, stream); });
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::exception& error) {
    return absl::InternalError(absl::StrCat("a fault in oplens: ", error.what()));
  }
}

// Abseil's codes are gRPC's. The message travels in a header, and all headers together may take 8 KB.
grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kLongestMessage = 1500;
  if (status.ok()) return grpc::Status::OK;
  std::string message = ToUtf8(status.message().substr(0, kLongestMessage));
  if (status.message().size() > kLongestMessage) message += "...";
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

}  // namespace

Dispatcher::Dispatcher(Resources& resources, const std::vector<Method>& methods, Hooks hooks)
    : resources_(resources), hooks_(std::move(hooks)) {
  for (const Method& method : methods) methods_.emplace(method.path, method);
}

absl::Status Dispatcher::Run(const Method& method, Stream& stream, std::string& subject) const {
  const auto interrupt = [this, &stream] {
    resources_.models.StayInBudget();
    if (std::chrono::system_clock::now() > stream.context().deadline()) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    return stream.cancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  };
  for (int attempt = 1;; ++attempt) {
    Call call(resources_, interrupt);
    absl::Status status = RunGuarded(method, call, stream);
    if (!absl::IsAborted(status) || !method.can_restart || attempt == kAttemptsWhileFileChanges) {
      subject = call.subject();
      return status.ok() || subject.empty() ? status : About(LabelOf(subject), status);
    }
  }
}

grpc::Status Dispatcher::Serve(Stream& stream) const {
  const auto found = methods_.find(stream.context().method());
  if (found == methods_.end()) return {grpc::UNIMPLEMENTED, "this server has no such method"};
  const Method& method = found->second;
  const auto start = std::chrono::steady_clock::now();
  string_view caller;
  std::string subject;
  absl::Status status = hooks_.admit ? hooks_.admit(stream.context(), method.access, caller) : absl::OkStatus();
  if (status.ok()) status = Run(method, stream, subject);
  resources_.models.StayInBudget();
  const string_view name = method.path.substr(method.path.rfind('/') + 1);
  if (hooks_.observe) {
    hooks_.observe({name, method.access, caller, subject, status, std::chrono::steady_clock::now() - start});
  }
  return ToGrpc(status);
}

}  // namespace oplens
