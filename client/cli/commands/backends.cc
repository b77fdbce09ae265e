#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeBackendsCommand() { return nullptr; }

}  // namespace oplens::cli
