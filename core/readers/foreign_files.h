#pragma once

#include <string>

#include "core/readers/file_image.h"

namespace oplens {

// Says what a file that no reader recognises is instead, and what to do about it.
std::string DescribeForeignFile(FileImage& image);

}  // namespace oplens
