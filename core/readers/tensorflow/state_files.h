#pragma once

#include "core/ir/model_builder.h"

namespace oplens::tensorflow {

// Registers a SavedModel's checkpoint and assets as side files, without reading them.
void AddStateFiles(ModelBuilder& builder);

}  // namespace oplens::tensorflow
