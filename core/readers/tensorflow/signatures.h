#pragma once

#include "core/readers/tensorflow/linker.h"

namespace oplens::tensorflow {

// A MetaGraph's signatures, by name, with their ports resolved in its top-level graph.
std::vector<Signature> ReadSignatures(Context& context, const ProtoReader& meta_graph, GraphId graph, Linker& linker);

// TensorFlow 2 exports a signature as a call to a wrapper that calls the real function. This follows such calls for as
// long as they are all that happens. The functions must have been read.
GraphId FindWorkingGraph(Context& context, const Signature& signature);

// Sets the inputs and outputs of a top-level graph, which a GraphDef does not state.
void InferGraphPorts(Context& context, GraphId graph, std::span<const Signature> signatures);

}  // namespace oplens::tensorflow
