#include "core/picture/child_process.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace oplens {
namespace {

absl::Status SystemError(string_view program, int error) {
  return {error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kInternal,
          absl::StrCat("cannot run ", program, ": ", std::generic_category().message(error))};
}

// With `socket` as its standard input and output.
absl::StatusOr<pid_t> Spawn(std::vector<std::string>& command, int socket) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  // A server blocks the signals that it waits for, and a child would inherit that.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = posix_spawnp(&child, arguments[0], &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return SystemError(command[0], error);
  return child;
}

// Writes and reads by turns until the other end closes, since either may be waiting for the other.
absl::StatusOr<std::string> Converse(int socket, string_view program, string_view input, const ChildLimits& limits,
                                     const Interrupt& interrupt) {
  constexpr int kPollMilliseconds = 20;
  const auto deadline = std::chrono::steady_clock::now() + limits.time;
  std::string output;
  for (char buffer[16 << 10];;) {
    OPLENS_RETURN_IF_ERROR(interrupt());
    if (std::chrono::steady_clock::now() > deadline || output.size() > limits.output_bytes) {
      return absl::ResourceExhaustedError(
          absl::StrCat(program, output.size() > limits.output_bytes ? " wrote too much" : " took too long"));
    }
    const ssize_t sent = input.empty() ? 0 : send(socket, input.data(), input.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0) input.remove_prefix(sent);
    if (input.empty()) shutdown(socket, SHUT_WR);

    pollfd ready{.fd = socket, .events = static_cast<int16_t>(input.empty() ? POLLIN : POLLIN | POLLOUT)};
    poll(&ready, 1, kPollMilliseconds);
    const ssize_t received = recv(socket, buffer, sizeof buffer, MSG_DONTWAIT);
    if (received == 0 || (received < 0 && errno != EAGAIN && errno != EINTR)) return output;
    if (received > 0) output.append(buffer, received);
  }
}

}  // namespace

absl::StatusOr<std::string> RunChild(std::vector<std::string> command, string_view input, const ChildLimits& limits,
                                     const Interrupt& interrupt) {
  // A socket rather than pipes, as writing to one can be kept from raising SIGPIPE.
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return SystemError(command[0], errno);
  const absl::Cleanup close_ours = [&] { close(ends[0]); };
  const absl::StatusOr<pid_t> child = Spawn(command, ends[1]);
  close(ends[1]);
  if (!child.ok()) return child.status();

  absl::StatusOr<std::string> output = Converse(ends[0], command[0], input, limits, interrupt);
  if (!output.ok()) kill(*child, SIGKILL);
  int status = 0;
  while (waitpid(*child, &status, 0) < 0 && errno == EINTR) {
  }
  if (!output.ok() || status == 0) return output;
  return absl::InternalError(WIFEXITED(status) ? absl::StrCat(command[0], " ended with status ", WEXITSTATUS(status))
                                               : absl::StrCat(command[0], " ended with signal ", WTERMSIG(status)));
}

}  // namespace oplens
