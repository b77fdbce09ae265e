#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeSupportCommand() { return nullptr; }

}  // namespace oplens::cli
