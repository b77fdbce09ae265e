#pragma once

#include "client/cli/output/terminal.h"
#include "oplens/v1/model.pb.h"

namespace oplens::cli {

// "Already compiled for Ethos-U55-128 by Vela: 2 opaque nodes, and 1 node left". Nothing if there are no parts.
void PrintCompiled(Terminal& out, const google::protobuf::RepeatedPtrField<v1::CompiledPart>& parts,
                   int64_t node_count);

}  // namespace oplens::cli
