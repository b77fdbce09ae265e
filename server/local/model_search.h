#pragma once

#include <vector>

#include "core/base/status.h"

namespace oplens {

struct FoundModel {
  std::string path;      // The argument, and for a model inside it "/PATH" or "#MEMBER".
  absl::Status problem;  // Of a folder that cannot be read, or an argument that holds no model.
};

// The models that an argument stands for: those under a folder, in order, those in an archive, or else itself. Hidden
// folders and links to folders are left out. A file that is named like a model is one, even if it is damaged.
std::vector<FoundModel> FindModels(const std::string& argument);

// Whether it is a folder here, other than a SavedModel.
bool IsFolderOfModels(const std::string& argument);

}  // namespace oplens
