#include "client/cli/session.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <cstdio>

#include "client/cli/connection.h"
#include "client/cli/local_files.h"
#include "client/cli/piped_input.h"
#include "server/service/embedded_service.h"
#include "server/service/process_settings.h"

namespace oplens::cli {
namespace {

constexpr int kErrorStatus = 2;

}  // namespace

Session::Session(bool json, std::optional<Client> remote) : json_(json), out_(stdout), client_(std::move(remote)) {
  if (client_) return;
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
  OPLENS_TRY(name, ReachModel(client(), argument));
  const std::lock_guard lock(arguments_mutex_);
  if (IsLocalModel(argument)) arguments_[name] = argument;
  return name;
}

std::string Session::InUsersWords(string_view message) const {
  const std::lock_guard lock(arguments_mutex_);
  return absl::StrReplaceAll(message, arguments_);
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
  Session session(settled.json, *std::move(remote));
  const absl::StatusOr<Outcome> outcome = command.Run(session);
  const bool written = session.out().Flush();
  if (absl::IsUnavailable(outcome.status()) && session.is_remote()) ExitWithError(NoAnswer(settled, outcome.status()));
  if (!outcome.ok()) ExitWithError(session.InUsersWords(outcome.status().message()));
  if (!written) ExitWithError("cannot write to standard output");
  // Stopping gRPC's threads and freeing the model would take longer than most commands do.
  _exit(static_cast<int>(*outcome));
}

}  // namespace oplens::cli
