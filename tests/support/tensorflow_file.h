#pragma once

#include <string>
#include <vector>

#include "core/readers/tensorflow/container.h"

// Small TensorFlow models, written in protobuf's text format.
namespace oplens::test {

// A GraphDef with a TensorFlow 1 loop, constants, control edges, an unregistered op and debug information.
string_view TensorflowLoopText();
// The body of a MetaGraph as TensorFlow 2 exports it: a signature, its wrapper, and the function that does the work.
string_view TensorflowMetaGraphText();
// A SavedModel with that MetaGraph and a second one.
std::string TensorflowSavedModelText();

std::string TensorflowBinary(string_view text, tensorflow::Container container = tensorflow::Container::kGraphDef);

// The bytes of all three, in text and in binary.
std::vector<std::string> TensorflowSeeds();

}  // namespace oplens::test
