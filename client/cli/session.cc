#include "client/cli/session.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <cstdio>

#include "client/cli/connection.h"
#include "client/cli/lender.h"
#include "client/cli/local_files.h"
#include "client/cli/piped_input.h"
#include "server/service/embedded_service.h"
#include "server/service/process_settings.h"

namespace oplens::cli {
namespace {

constexpr int kErrorStatus = 2;

}  // namespace

Session::Session(const SessionOptions& options, std::optional<Client> remote) : options_(options), out_(stdout) {
  if (remote) {
    lender_ = std::make_unique<Lender>(*remote, options.send_weights);
    client_ = remote->With(std::bind_front(&Lender::Intercept, lender_.get()));
    return;
  }
  embedded_ = std::make_unique<EmbeddedService>();
  client_.emplace(embedded_->Connect());
}

Session::~Session() = default;

absl::StatusOr<std::string> Session::ModelName(const std::string& argument) const {
  OPLENS_TRY(seekable, SeekablePath(argument));
  if (seekable != argument) {
    OPLENS_TRY(copy, ModelName(seekable));
    const std::lock_guard lock(arguments_mutex_);
    arguments_[copy] = arguments_[seekable] = argument;
    return copy;
  }
  if (!is_remote()) return argument;
  if (!IsLocalModel(argument)) return ReachServersModel(client(), argument);
  OPLENS_TRY(path, PathOnServer(client(), argument));
  std::string name = path.value_or(argument);
  lender_->Offer(name, path.has_value());
  const std::lock_guard lock(arguments_mutex_);
  if (name != argument) arguments_[name] = argument;
  return name;
}

std::string Session::InUsersWords(const absl::Status& error) const {
  if (absl::IsUnavailable(error) && is_remote()) return NoAnswer(options_, error);
  const std::lock_guard lock(arguments_mutex_);
  return absl::StrReplaceAll(error.message(), arguments_);
}

absl::Status Session::Watch(const std::string& argument, Client::Watcher changed, const std::stop_token& stop) const {
  if (!is_remote()) return client().Watch(argument, changed, stop);
  if (!IsLocalModel(argument)) return client().Watch(NameOnServer(argument), changed, stop);
  const EmbeddedService local;
  return Client(local.Connect()).Watch(argument, changed, stop);
}

void ExitWithError(string_view message) {
  Terminal errors(stderr);
  errors.Write("oplens: ", Style::kBad).Write(message).EndLine();
  errors.Flush();
  _exit(kErrorStatus);
}

void RunAndExit(Command& command, const SessionOptions& options) {
  TuneProcess();
  const SessionOptions settled = WithEnvironment(options);
  absl::StatusOr<std::optional<Client>> remote = ConnectToServer(settled);
  if (!remote.ok()) ExitWithError(remote.status().message());
  Session session(settled, *std::move(remote));
  const absl::StatusOr<ExitStatus> outcome = command.Run(session);
  const bool written = session.out().Flush();
  if (!outcome.ok()) ExitWithError(session.InUsersWords(outcome.status()));
  if (!written) ExitWithError("cannot write to standard output");
  // Stopping gRPC's threads and freeing the model would take longer than most commands do.
  _exit(static_cast<int>(*outcome));
}

}  // namespace oplens::cli
