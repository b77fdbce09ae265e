#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeDiffCommand() { return nullptr; }

}  // namespace oplens::cli
