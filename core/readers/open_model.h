#pragma once

#include "core/inference/infer_types.h"
#include "core/ir/model_builder.h"

namespace oplens {

// What a model's file may be called in a folder that is given as the model.
inline constexpr const char* kFileNamesInFolder[] = {"saved_model.pb", "saved_model.pbtxt"};

struct OpenOptions {
  Folders allowed = {"/"};
  InputShapes input_shapes;
  ModelLimits limits;
  Interrupt interrupt = NeverInterrupt;
};

// Reads a model of any format, going by its content. `path` may be a SavedModel's folder. Errors name the cause but
// not the path. ABORTED means that the file changed meanwhile.
absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const std::filesystem::path& path,
                                                       const OpenOptions& options = {});

}  // namespace oplens
