#pragma once

#include <memory>
#include <variant>
#include <vector>

#include "core/base/status.h"

namespace oplens::cli {

class Session;

// A positional argument ("MODEL") or an option ("--backend"), and where its value goes.
struct Parameter {
  enum Need : uint8_t { kOptional, kRequired };

  std::string name;
  std::string value_name;  // For an option that takes one.
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*> target;
  Need need = kOptional;
};

struct Usage {
  std::string name;
  std::string summary;
  std::vector<Parameter> parameters;
  std::vector<std::string> examples;  // What follows "oplens".
};

// The process's exit status, unless there is an error.
enum class ExitStatus : uint8_t { kAnswer = 0, kFinding = 1 };

// One subcommand. It states its parameters as data, so that only main.cc pays for compiling the parser.
class Command {
 public:
  virtual ~Command() = default;
  virtual Usage Describe() = 0;
  virtual absl::StatusOr<ExitStatus> Run(Session& session) = 0;
};

inline absl::StatusOr<ExitStatus> Answered(const absl::Status& status) {
  if (!status.ok()) return status;
  return ExitStatus::kAnswer;
}

// In the order that --help lists them.
std::vector<std::unique_ptr<Command>> AllCommands();

}  // namespace oplens::cli
