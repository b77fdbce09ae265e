#pragma once

#include <sys/types.h>

#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "tests/support/scratch.h"

// Runs the real programs, as a user would.
namespace oplens::test {

struct Finished {
  int status = -1;  // The exit status, or 128 plus the signal that ended it.
  std::string out;
  std::string err;
};

// The path of "oplens" or "oplensd" in this build.
std::string Program(string_view name);

// A child process, whose output goes to files. It is killed if it outlives this object.
class Process {
 public:
  // The program is looked for on PATH unless it has a slash. `environment` adds NAME=VALUE entries.
  explicit Process(const std::vector<std::string>& command, const std::vector<std::string>& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  // Waits for the output, standard or error, to hold a whole line with `lead`, and returns the rest of that line.
  // Throws if the process ends or a minute passes first.
  std::string AwaitLine(string_view lead);
  Finished Wait();
  Finished Stop(int signal);

 private:
  Finished Output() const;

  Scratch scratch_;
  pid_t pid_ = 0;
};

Finished Oplens(std::vector<std::string> arguments);
// Adds --json, and throws if the command reports an error.
nlohmann::json OplensJson(std::vector<std::string> arguments);

// Passes if it ended with this status and printed all these: on standard error for status 2, else on standard output.
testing::AssertionResult Prints(const Finished& finished, int status, std::initializer_list<string_view> parts);

// `oplensd` on a free loopback port.
class Daemon : public Process {
 public:
  explicit Daemon(const std::vector<std::string>& arguments, const std::vector<std::string>& environment = {});

  const std::string& address() const { return address_; }

 private:
  std::string address_;
};

}  // namespace oplens::test
