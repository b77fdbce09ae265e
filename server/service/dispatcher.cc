#include "server/service/dispatcher.h"

#include "oplens/digest.h"

namespace oplens {
namespace {

constexpr int kAttemptsWhileFileChanges = 3;

// One bad file or request must not take the server down with it.
absl::Status RunGuarded(Dispatcher::Handler handler, Call& call) {
  try {
    return CatchStatus([&] { return handler(call); });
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

absl::Status Dispatcher::Run(grpc::ServerContext& context, google::protobuf::Message* reply, Handler handler,
                             std::string& subject) {
  const auto interrupt = [this, &context] {
    resources_.models.StayInBudget();
    if (std::chrono::system_clock::now() > context.deadline()) {
      return absl::DeadlineExceededError("the deadline passed");
    }
    return context.IsCancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  };
  for (int attempt = 1;; ++attempt) {
    Call call(resources_, interrupt);
    absl::Status status = RunGuarded(handler, call);
    if (call.SawAChange()) status = FileChangedError();
    if (!absl::IsAborted(status) || !reply || attempt == kAttemptsWhileFileChanges) {
      subject = call.subject();
      return subject.empty() ? status : About(LabelOf(subject), status);
    }
    reply->Clear();
  }
}

grpc::Status Dispatcher::Serve(grpc::ServerContext& context, Method method, google::protobuf::Message* reply,
                               Handler handler) {
  const auto start = std::chrono::steady_clock::now();
  string_view caller;
  std::string subject;
  absl::Status status = hooks_.admit ? hooks_.admit(context, method.access, caller) : absl::OkStatus();
  if (status.ok()) status = Run(context, reply, handler, subject);
  resources_.models.StayInBudget();
  if (hooks_.observe) hooks_.observe({method.name, caller, subject, status, std::chrono::steady_clock::now() - start});
  return ToGrpc(status);
}

}  // namespace oplens
