#include "client/cli/session.h"

#include <absl/synchronization/mutex.h>
#include <unistd.h>

#include <cstdio>

#include "server/service/embedded_service.h"

namespace oplens::cli {
namespace {

constexpr int kErrorStatus = 2;

}  // namespace

Session::Session(SessionOptions options) : options_(std::move(options)), out_(stdout) {
  if (options_.server.empty()) {
    embedded_ = std::make_unique<EmbeddedService>();
    client_.emplace(embedded_->Connect());
  } else {
    client_ = Client::Connect(options_.server);
  }
}

Session::~Session() = default;

absl::StatusOr<std::string> Session::ModelName(const std::string& argument) {
  if (ToUtf8(argument) != argument) {
    return absl::InvalidArgumentError(absl::StrCat(argument, ": the path is not UTF-8; rename the file"));
  }
  return argument;
}

void ExitWithError(string_view message) {
  Terminal errors(stderr);
  errors.Write("oplens: ", Style::kBad).Write(message).EndLine();
  errors.Flush();
  _exit(kErrorStatus);
}

void RunAndExit(Command& command, const SessionOptions& options) {
  // Debian builds Abseil with its lock-order checker on, which takes a stack trace at many of gRPC's locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  Session session(options);
  const absl::StatusOr<Outcome> outcome = command.Run(session);
  const bool written = session.out().Flush();
  if (absl::IsUnavailable(outcome.status())) {
    ExitWithError(absl::StrCat("no answer from ", options.server, ": ", outcome.status().message()));
  }
  if (!outcome.ok()) ExitWithError(outcome.status().message());
  if (!written) ExitWithError("cannot write to standard output");
  // Stopping gRPC's threads and freeing the model would take longer than most commands do.
  _exit(static_cast<int>(*outcome));
}

}  // namespace oplens::cli
