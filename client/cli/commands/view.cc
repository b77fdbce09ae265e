#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeViewCommand() { return nullptr; }

}  // namespace oplens::cli
