#pragma once

#include <string>

#include "core/readers/tensorflow/container.h"

// Protobuf's text format, which is converted to binary so that one reader serves both.
namespace oplens::tensorflow {

// Which message a text file holds, if any, going by its first fields.
std::optional<Container> RecogniseText(FileImage& image);

struct Converted {
  std::string binary;
  std::vector<std::string> warnings;
};

// Keeps the fields of fields.h and steps over others. Throws StatusError with the line and column of a syntax error.
Converted TextToBinary(string_view text, Container container, uint32_t most_nesting);

}  // namespace oplens::tensorflow
