#pragma once

#include "core/containers/model_path.h"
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
  std::string name;  // What to call the file where an error lists its members. By default, the last part of its path.
  std::shared_ptr<ReadHook> hook;
};

// Reads a model of any format, going by its content. `path` may be a SavedModel's folder, a container that holds one
// model, or "ARCHIVE#MEMBER". Errors name the cause but not the path. ABORTED means that the file changed meanwhile.
absl::StatusOr<std::shared_ptr<const Model>> OpenModel(const std::filesystem::path& path,
                                                       const OpenOptions& options = {});

// The models in a file, each as what to append to `path` in order to open it: "#MEMBER", or "" if the file itself is
// the model. Empty for a file that holds none. A member that is named like a model but is damaged is listed too.
absl::StatusOr<std::vector<std::string>> ListModelsIn(const std::filesystem::path& path,
                                                      const OpenOptions& options = {});

}  // namespace oplens
