#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeRmCommand() { return nullptr; }

}  // namespace oplens::cli
