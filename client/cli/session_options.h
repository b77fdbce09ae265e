#pragma once

#include "client/cli/command.h"

namespace oplens::cli {

// The options that every command takes.
struct SessionOptions {
  std::vector<Parameter> Parameters() {
    return {{"--server", "ADDRESS", "Ask this oplensd instead of working in this process", &server},
            {"--json", "", "Print the API's reply as JSON", &json}};
  }

  std::string server;
  bool json = false;
};

// Runs the command, prints any error, and ends the process with the exit status.
[[noreturn]] void RunAndExit(Command& command, const SessionOptions& options);

// Prints "oplens: message" on standard error, and ends the process with status 2.
[[noreturn]] void ExitWithError(absl::string_view message);

}  // namespace oplens::cli
