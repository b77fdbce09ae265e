#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/ir/model.h"

// What a model needs of its side files, for whoever copies it.
namespace oplens {

// For each side file on disk that can be read, by its plain path from the model's folder: the bytes that the model
// uses, in ascending ranges that do not touch. A model can name any file beside it, and the rest of that file is not
// its own.
std::map<std::string, std::vector<ByteRange>> UsedRanges(const Model& model);

// FAILED_PRECONDITION, naming the file, if weights or other side files are missing, unreadable or cut off.
absl::Status CheckSideFilesWhole(const Model& model);

}  // namespace oplens
