#pragma once

#include <string>

#include "core/base/file_image.h"
#include "core/containers/member.h"

namespace oplens {

inline constexpr string_view kWhatIsRead = "; oplens reads Circle, TFLite, ONNX and TensorFlow models";

// Says what a file that no reader recognises is instead, and what to do about it.
std::string DescribeForeignFile(FileImage& image);
// The same for an archive that is one model of a format that is not read. Empty for any other.
std::string DescribeForeignArchive(std::span<const ContainerMember> members);

}  // namespace oplens
