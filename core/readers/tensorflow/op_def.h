#pragma once

#include "core/readers/tensorflow/context.h"

namespace oplens::tensorflow {

// Reads an OpDef: an entry of a MetaGraph's op list, or a function's signature.
OpSchema ReadOpDef(Context& context, ProtoReader op_def);

}  // namespace oplens::tensorflow
