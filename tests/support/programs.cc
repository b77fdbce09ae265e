#include "tests/support/programs.h"

#include <absl/strings/match.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

namespace oplens::test {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  return pointers;
}

std::vector<std::string> DaemonCommand(std::vector<std::string> arguments) {
  if (std::ranges::count(arguments, "--listen") == 0) arguments.insert(arguments.end(), {"--listen", "127.0.0.1:0"});
  arguments.insert(arguments.begin(), Program("oplensd"));
  return arguments;
}

}  // namespace

std::string Program(string_view name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin" / std::string(name);
}

Process::Process(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (scratch_.path() / "out").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (scratch_.path() / "err").c_str(), O_WRONLY | O_CREAT,
                                   0600);
  std::vector<char*> arguments = Pointers(command);
  arguments.push_back(nullptr);
  std::vector<char*> variables = Pointers(environment);
  for (char** inherited = environ; *inherited; ++inherited) variables.push_back(*inherited);
  variables.push_back(nullptr);
  const int error = posix_spawnp(&pid_, arguments[0], &actions, nullptr, arguments.data(), variables.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error) throw std::system_error(error, std::generic_category(), command[0]);
}

Process::~Process() {
  if (pid_) Stop(SIGKILL);
}

Finished Process::Output() const {
  return {.out = ReadFile(scratch_.path() / "out"), .err = ReadFile(scratch_.path() / "err")};
}

std::string Process::AwaitLine(string_view lead) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
  while (true) {
    siginfo_t ended{};
    waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT);
    const Finished output = Output();
    const std::string text = output.out + output.err;
    const size_t start = text.find(std::string(lead));
    if (const size_t end = text.find('\n', start); end != std::string::npos) {
      return text.substr(start + lead.size(), end - start - lead.size());
    }
    if (ended.si_pid || std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error(absl::StrCat("no line with \"", lead, "\" in: ", text));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

Finished Process::Wait() {
  int status = 0;
  if (pid_) waitpid(std::exchange(pid_, 0), &status, 0);
  Finished finished = Output();
  finished.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return finished;
}

Finished Process::Stop(int signal) {
  if (pid_) kill(pid_, signal);
  return Wait();
}

Finished Oplens(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), Program("oplens"));
  return Process(arguments).Wait();
}

nlohmann::json OplensJson(std::vector<std::string> arguments) {
  arguments.emplace_back("--json");
  const Finished finished = Oplens(std::move(arguments));
  if (finished.status > 1) throw std::runtime_error(finished.err);
  return nlohmann::json::parse(finished.out);
}

testing::AssertionResult Prints(const Finished& finished, int status, std::initializer_list<string_view> parts) {
  const std::string& text = status == 2 ? finished.err : finished.out;
  const auto* missing = std::ranges::find_if(parts, [&](string_view part) { return !absl::StrContains(text, part); });
  if (finished.status == status && missing == parts.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "expected status " << status << " and \""
                                     << (missing == parts.end() ? "" : *missing) << "\", got " << finished.status
                                     << " and\n"
                                     << finished.out << finished.err;
}

Daemon::Daemon(const std::vector<std::string>& arguments, const std::vector<std::string>& environment)
    : Process(DaemonCommand(arguments), environment), address_(AwaitLine("listening on ")) {}

}  // namespace oplens::test
