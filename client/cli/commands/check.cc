#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeCheckCommand() { return nullptr; }

}  // namespace oplens::cli
