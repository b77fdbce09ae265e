#pragma once

#include "client/cli/output/terminal.h"
#include "oplens/v1/support.pb.h"

namespace oplens::cli {

// Prints nothing for a backend without an arena, or for a model that fails and has none.
void PrintArena(Terminal& out, const v1::SupportSummary& summary);

}  // namespace oplens::cli
