#include "client/cli/command.h"

namespace oplens::cli {

// Each is defined in the file of its name under commands/.
#define OPLENS_COMMANDS(X) \
  X(Info)                  \
  X(Nodes)                 \
  X(Dump)                  \
  X(Origins)               \
  X(Layers)                \
  X(Support)               \
  X(SupportOp)             \
  X(Requires)              \
  X(Backends)              \
  X(Ops)                   \
  X(Check)                 \
  X(Diff)                  \
  X(Tensor)                \
  X(Export)                \
  X(View)                  \
  X(Push)                  \
  X(Models)                \
  X(Rm)                    \
  X(Api)

#define OPLENS_DECLARE(Name) std::unique_ptr<Command> Make##Name##Command();
OPLENS_COMMANDS(OPLENS_DECLARE)

std::vector<std::unique_ptr<Command>> AllCommands() {
  std::vector<std::unique_ptr<Command>> commands;
#define OPLENS_ADD(Name) commands.push_back(Make##Name##Command());
  OPLENS_COMMANDS(OPLENS_ADD)
  return commands;
}

}  // namespace oplens::cli
