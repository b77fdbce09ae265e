#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakePushCommand() { return nullptr; }

}  // namespace oplens::cli
