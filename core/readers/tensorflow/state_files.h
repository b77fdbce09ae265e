#pragma once

#include "core/ir/model_builder.h"

namespace oplens::tensorflow {

// Registers a SavedModel's checkpoint and assets as side files, without reading them.
void AddStateFiles(ModelBuilder& builder);

// NOT_FOUND if a SavedModel has variables, and lacks a file of their checkpoint.
absl::Status CheckCheckpointWhole(const Model& model);

}  // namespace oplens::tensorflow
