#pragma once

#include "core/ir/model_builder.h"
#include "core/readers/file_image.h"

namespace oplens {

struct Format {
  string_view dialect;
  // Whether the file is of this format, going by its content alone, and even if it is cut off. May throw
  // StatusError, which means no.
  bool (*recognises)(FileImage& image);
  // Throws StatusError for a malformed file, with a sentence that names the cause but not the file.
  void (*read)(FileImage& image, ModelBuilder& builder);
};

extern const Format kCircleFormat;
extern const Format kTfliteFormat;
extern const Format kOnnxFormat;
extern const Format kTensorflowFormat;

}  // namespace oplens
