#pragma once

#include <string>

#include "core/base/file_image.h"
#include "core/containers/member.h"

namespace oplens {

inline constexpr string_view kWhatIsRead =
    "; oplens reads Circle, TFLite, ONNX and TensorFlow models, and PyTorch's .pt2 and .pte";

inline constexpr string_view kCoreMlModel =
    "a Core ML model, which no current tool converts back; give the .pt2 or the SavedModel that it was made from";

// It starts as ONNX and TensorFlow files do, so ask this before their readers.
bool IsCoreMl(FileImage& image);

// Says what a file that no reader recognises is instead, and what to do about it.
std::string DescribeForeignFile(FileImage& image);
// The same for an archive that is one model of a format that is not read. Empty for any other.
std::string DescribeForeignArchive(std::span<const ContainerMember> members);

}  // namespace oplens
