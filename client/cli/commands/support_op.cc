#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeSupportOpCommand() { return nullptr; }

}  // namespace oplens::cli
