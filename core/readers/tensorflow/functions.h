#pragma once

#include "core/readers/tensorflow/nodes.h"

namespace oplens::tensorflow {

// Fills `graph` from a FunctionDef: its arguments, nodes and results.
void ReadFunction(Context& context, NodeReader& nodes, const ProtoReader& function_def, GraphId graph);

}  // namespace oplens::tensorflow
