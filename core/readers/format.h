#pragma once

#include "core/base/file_image.h"
#include "core/ir/model_builder.h"

namespace oplens {

struct Format {
  string_view dialect;
  // Whether the file is of this format, going by its content alone, and even if it is cut off. May throw
  // StatusError, which means no. Formats are asked before containers, so a format that is a whole zip archive claims it
  // here, from `ListZip(*image.file())`.
  bool (*recognises)(FileImage& image);
  // Throws StatusError for a malformed file, with a sentence that names the cause but not the file.
  void (*read)(FileImage& image, ModelBuilder& builder);
  string_view name = dialect;
};

extern const Format kCircleFormat;
extern const Format kTfliteFormat;
extern const Format kPt2Format;
extern const Format kPteFormat;
extern const Format kOnnxFormat;
extern const Format kOrtFormat;
extern const Format kTensorflowFormat;

}  // namespace oplens
