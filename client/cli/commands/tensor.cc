#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeTensorCommand() { return nullptr; }

}  // namespace oplens::cli
