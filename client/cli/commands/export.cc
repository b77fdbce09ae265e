#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeExportCommand() { return nullptr; }

}  // namespace oplens::cli
