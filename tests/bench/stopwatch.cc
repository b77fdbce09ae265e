// stopwatch SECONDS exit|output PROGRAM ARGUMENT...
//
// Runs a program until it exits, or until its first output, for at most SECONDS. Prints the seconds that it took, its
// peak memory in KiB, and its exit status or minus the signal that ended it. This is a program of its own because
// Linux counts a parent's memory in the peak of its child.

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

pid_t child = 0;

void KillChild(int /*signal*/) { kill(child, SIGKILL); }

}  // namespace

int main(int argc, char** argv) {
  int pipe_ends[2];
  if (argc < 4 || pipe2(pipe_ends, O_CLOEXEC) != 0) return 2;
  const bool until_output = std::string_view(argv[2]) == "output";
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, until_output ? pipe_ends[1] : open("/dev/null", O_WRONLY | O_CLOEXEC),
                                   STDOUT_FILENO);

  const auto start = std::chrono::steady_clock::now();
  if (posix_spawn(&child, argv[3], &actions, nullptr, argv + 3, environ) != 0) return 2;
  std::signal(SIGALRM, KillChild);
  alarm(std::strtoul(argv[1], nullptr, 10));
  close(pipe_ends[1]);
  char first = 0;
  const bool answered = until_output && read(pipe_ends[0], &first, 1) == 1;
  if (answered) kill(child, SIGKILL);
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  const int ending = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  std::printf("%.6f %ld %d\n", elapsed.count(), usage.ru_maxrss, answered ? 0 : ending);
}
