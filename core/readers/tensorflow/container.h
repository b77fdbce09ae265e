#pragma once

#include <optional>

#include "core/base/file_image.h"

namespace oplens::tensorflow {

// The message at the top of a file. Each holds the one before it.
enum class Container : uint8_t { kGraphDef, kMetaGraph, kSavedModel };

inline constexpr string_view kContainerMessages[] = {"GraphDef", "MetaGraphDef", "SavedModel"};

// Which of them a binary file holds, if any. It looks at a few fields only, so the file may be cut off.
std::optional<Container> RecogniseBinary(FileImage& image);

}  // namespace oplens::tensorflow
