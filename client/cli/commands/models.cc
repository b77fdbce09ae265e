#include "client/cli/command.h"

namespace oplens::cli {

std::unique_ptr<Command> MakeModelsCommand() { return nullptr; }

}  // namespace oplens::cli
